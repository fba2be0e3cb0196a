// The page's end of the protocol: installs the watchers, and answers the calls of `call.rs`.

import { aimAt, boxOf, frameOrigin, guardPresses, requireVisible, reveal, takeMiss, unusable } from "./aim.js";
import { listen, watchAudio } from "./audio.js";
import { installClock, isTicking, pauseClock, restoreClock, resumeClock, runClock, setDate } from "./clock.js";
import { cluesOf } from "./clues.js";
import { exactlyOne } from "./explain.js";
import { chooseNative, focusOn, giveFiles, isChecked, prepareFill, watchChoosers } from "./fields.js";
import { assertOnce, read } from "./inspect.js";
import { locate } from "./locate.js";
import { delay, Fault, overhear, real } from "./natives.js";
import { controlsToProbe, fingerprint } from "./probe.js";
import { seedRandom } from "./random.js";
import { audit, isBlank, linksOnPage } from "./sensors.js";
import { finishOverlays, hurry, isUnsettled, settle } from "./settle.js";
import { partsFor, snapshot } from "./snapshot.js";
import { watchWork } from "./work.js";

/** @import { Boot, Depth, Matcher, Point, Query, Step, Upload } from "./protocol" */
/** @typedef {{ steps: Step[] }} On */

/** A call gives control back this often, so that silence means a hang. */
const SLICE_MS = 400;

/** The element that last took input. @type {Element | undefined} */
let touched;
/** @type {Event | undefined} */
let dragStart;

/** @param {string} source @param {unknown[]} args @param {number} timeout */
async function evaluate(source, args, timeout) {
  const late = delay(timeout).then(() => Promise.reject(new Error(`its promise did not settle in ${timeout} ms`)));
  late.catch(() => {});
  try {
    // biome-ignore lint/security/noGlobalEval: running the caller's code is the job
    const found = globalThis.eval(source);
    const value = await Promise.race([typeof found === "function" ? found(...args) : found, late]);
    const plain = (/** @type {string} */ _, /** @type {unknown} */ part) =>
      part instanceof Set || part instanceof Map ? [...part] : typeof part === "bigint" ? Number(part) : part;
    return JSON.stringify(value, plain)?.toWellFormed();
  } catch (error) {
    const hint =
      error instanceof ReferenceError ? " (it runs in the page, and sees only the argument that you pass)" : "";
    throw new Fault("usage", `the function threw ${error}${hint}`);
  }
}

/** @param {Step[]} steps */
function touch(steps) {
  touched = exactlyOne(steps);
  return touched;
}

const answers = {
  async settle(/** @type {{ depth: Depth, frames: number }} */ { depth, frames }) {
    const missed = takeMiss();
    await settle(depth, frames);
    return { missed, unsettled: isUnsettled(), ticking: isTicking() };
  },
  aim(/** @type {On & { position?: Point, force: boolean, press: boolean, unlessChecked?: boolean }} */ call) {
    const element = touch(call.steps);
    return call.unlessChecked !== undefined && isChecked(element) === call.unlessChecked ? null : aimAt(element, call);
  },
  confirm(/** @type {{ checked: boolean }} */ { checked }) {
    if (!touched?.isConnected || isChecked(touched) === checked) return;
    throw unusable(touched, `was clicked and is still ${checked ? "unchecked" : "checked"}`);
  },
  fill: (/** @type {On & { text: string }} */ { steps, text }) => prepareFill(touch(steps), text),
  focus: (/** @type {On} */ { steps }) => focusOn(touch(steps)),
  blur: (/** @type {On} */ { steps }) => /** @type {HTMLElement} */ (exactlyOne(steps)).blur(),
  choose: (/** @type {On & { choices: (string | number)[] }} */ call) => chooseNative(touch(call.steps), call.choices),
  upload: (/** @type {Partial<On> & { files: Upload[] }} */ { steps, files }) =>
    giveFiles(steps && exactlyOne(steps), files),
  reveal(/** @type {On} */ { steps }) {
    const element = exactlyOne(steps);
    requireVisible(element);
    reveal(element);
    return { box: boxOf(element), border: { x: element.clientLeft, y: element.clientTop } };
  },
  frameOrigin: (/** @type {On} */ { steps }) => frameOrigin(steps),
  async isDragging() {
    await settle("input", 0);
    const started = dragStart?.defaultPrevented === false;
    dragStart = undefined;
    return started;
  },
  read: (/** @type {On & { query: Query }} */ { steps, query }) => read(steps, query),
  async assert(/** @type {On & { matcher: Matcher, negated: boolean }} */ call) {
    await finishOverlays();
    return assertOnce(call.steps, call.matcher, call.negated);
  },
  snapshot(/** @type {Partial<On> & { limit: number, inert: boolean }} */ { steps, limit, inert }) {
    // A modal dialog's backdrop takes every hit, and all that is behind it is inert.
    const modal = !steps && !inert && document.elementFromPoint(0, 0)?.closest("dialog:modal");
    if (modal) return snapshot(modal, limit);
    // After `document.open()` there is no element at all.
    const whole = document.body ?? document.documentElement ?? document.createElement("body");
    return snapshot(steps ? exactlyOne(steps) : whole, limit);
  },
  clues: (/** @type {Partial<On>} */ { steps }) => (steps ? cluesOf(exactlyOne(steps)) : touched && cluesOf(touched)),
  evaluate(/** @type {Partial<On> & { all: boolean, source: string, arg?: string, timeout: number }} */ call) {
    const arg = call.arg && JSON.parse(call.arg);
    return evaluate(
      call.source,
      call.steps ? [(call.all ? locate : exactlyOne)(call.steps), arg] : [arg],
      call.timeout,
    );
  },
  view: () => ({
    url: location.href,
    title: document.title,
    window: { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight },
    height: Math.max(document.documentElement?.scrollHeight ?? 0, innerHeight),
  }),
  scrollTo: (/** @type {{ point: Point }} */ { point }) =>
    void real.scrollTo({ left: point.x, top: point.y, behavior: "instant" }),
  pause: pauseClock,
  resume: resumeClock,
  runFor: (/** @type {{ ms: number }} */ { ms }) => runClock(ms, SLICE_MS),
  setDate: (/** @type {{ time: number }} */ { time }) => setDate(time),
  listen: (/** @type {{ ms: number }} */ { ms }) => listen(ms),
  requireContent() {
    if (isBlank()) throw new Fault("noMatch", "the page is blank");
  },
  audit: (/** @type {{ sensors: string[], origins: string[] }} */ { sensors, origins }) => audit(sensors, origins),
  links: linksOnPage,
  probes: controlsToProbe,
  fingerprint,
};

/** Resolves at the document's next change, or soon, since style and layout change with no notice. */
function nextChange() {
  return new Promise((resolve) => {
    const done = () => {
      observer.disconnect();
      resolve(undefined);
    };
    const observer = new MutationObserver(done);
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    real.setTimeout(done, 25);
  });
}

/**
 * Tries a call until it works, or until `wait` is over.
 * @param {{ op: keyof typeof answers }} call
 * @param {number} wait
 */
async function run(call, wait) {
  const began = real.now();
  for (;;) {
    const tried = real.now();
    try {
      return { done: (await /** @type {(call: unknown) => unknown} */ (answers[call.op])(call)) ?? null };
    } catch (fault) {
      if (!(fault instanceof Fault)) throw fault;
      const cost = real.now() - tried;
      // Two matches are often an element and its successor, until the page has settled.
      const hurried = !fault.final && tried - began < wait && (await hurry("action"));
      const isOver = tried - began >= wait || (fault.kind === "ambiguous" && !hurried && real.now() - began > 300);
      if (fault.final || isOver) return { fault: { kind: fault.kind, message: fault.explain().toWellFormed() } };
      if (!hurried) await (cost > 5 ? delay(Math.min(cost, 100)) : nextChange());
      if (real.now() - began > SLICE_MS && real.now() - began < wait) return "again";
    }
  }
}

/** @param {Boot} settings */
function boot({ clock, seed, fresh }) {
  restoreClock(clock);
  const isTop = window === window.top;
  seedRandom(isTop ? seed : seed ^ (0x10000 * (1 + window.parent.length)));
  // What belongs to the tab outlives a clearing of the origin's data. A page that the app itself opened has a referrer.
  if (!fresh || !isTop || !location.protocol.startsWith("http") || document.referrer) return;
  if (navigation.activation?.navigationType === "reload") return;
  sessionStorage.clear();
  localStorage.clear();
  window.name = "";
}

/** Rust sends `null` for what is absent. @param {any} value @returns {any} */
function withoutNulls(value) {
  if (typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(withoutNulls);
  const present = Object.entries(value).filter(([, member]) => member !== null);
  return Object.fromEntries(present.map(([key, member]) => [key, withoutNulls(member)]));
}

/** @param {(...args: any[]) => unknown} target @returns {(args: unknown[]) => unknown} */
const entry = (target) => (args) => target(...withoutNulls(args));

// A new window that is reused for its first real document gets this script twice.
if (!("__harness" in globalThis)) {
  watchWork();
  installClock();
  watchAudio();
  watchChoosers();
  guardPresses();
  overhear(["dragstart"], (event) => {
    dragStart = event;
  });
  const outline = (/** @type {import("./snapshot.js").Budget} */ budget) =>
    document.body ? partsFor(document.body, budget, false) : [];
  const entries = { run: entry(run), boot: entry(boot), element: entry(exactlyOne), outline };
  Object.defineProperty(globalThis, "__harness", { value: Object.freeze(entries) });
}
