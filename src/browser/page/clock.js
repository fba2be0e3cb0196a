// Page time: `Date`, `performance.now`, timers and animation frames. It runs with real time until it is paused.

import { idle, real, tell } from "./natives.js";
import { activity, noteEnded, turnOf } from "./work.js";

/** @import { ClockState } from "./protocol" */
/**
 * @typedef {object} Timer
 * @property {() => void} run
 * @property {number} wait
 * @property {number} due
 * @property {boolean} repeats
 * @property {string} signature
 * @property {number} turn
 * @property {boolean} looping Whether it is an interval, or a time-out that keeps setting itself.
 * @property {number} [handle]
 */

const FRAME_MS = 1000 / 60;

/** @type {Map<number, Timer>} */
const timers = new Map();
/** @type {Map<number, { callback: FrameRequestCallback, handle?: number }>} */
const frameRequests = new Map();
let lastId = 0;
/** @type {number | null} */
let frozen = null;
/** Where the frames of a paused clock are counted from. */
let frozenAt = 0;
let drift = 0;
/** Skipped time is kept out of `performance.now`, which animation libraries compare with the document's timeline. */
let skipped = 0;
let epoch = real.dateNow() - real.now();
let lastFrame = Number.NEGATIVE_INFINITY;
let framesBegan = 0;
let drawing = false;

const ticks = () => frozen ?? real.now() + drift;
const dateNow = () => Math.floor(epoch + ticks());

/** The next document must go on from this one's time. */
function publishClock() {
  if (window !== window.top) return;
  tell({ clock: { offset: dateNow() - real.dateNow(), pausedAt: frozen === null ? undefined : dateNow() } });
}

/** @param {number} id @param {Timer} timer @param {number} wait */
function arm(id, timer, wait) {
  real.clearTimeout(timer.handle);
  if (frozen === null) timer.handle = real.setTimeout(fire, wait, id, timer);
}

/** @param {number} id @param {Timer} timer */
function fire(id, timer) {
  if (timer.repeats) {
    timer.due = Math.max(timer.due + Math.max(timer.wait, 1), ticks());
    arm(id, timer, Math.ceil(timer.due - ticks()));
  } else {
    timers.delete(id);
    noteEnded(timer.signature, timer.turn);
  }
  activity.inLoop = timer.looping;
  try {
    timer.run();
  } finally {
    activity.inLoop = false;
  }
}

/** @param {boolean} repeats */
const timerSetter =
  (repeats) =>
  (/** @type {TimerHandler} */ handler, /** @type {unknown} */ timeout, /** @type {unknown[]} */ ...args) => {
    const wait = Math.max(Number(timeout) | 0, 0);
    const callback = typeof handler === "function" ? handler : new Function(String(handler));
    const signature = String(handler).slice(0, 200);
    const turn = turnOf(signature);
    const run = () => callback.apply(globalThis, args);
    // A debounce sets itself once more for the time that is left, so only the third turn makes a loop.
    const looping = repeats || turn >= 2 || activity.inLoop;
    const timer = { run, wait, due: ticks() + wait, repeats, signature, turn, looping };
    timers.set(++lastId, timer);
    arm(lastId, timer, wait);
    return lastId;
  };

/** @param {unknown} id */
function clearTimer(id) {
  real.clearTimeout(timers.get(Number(id))?.handle);
  timers.delete(Number(id));
}

/** @param {number} id @param {{ callback: FrameRequestCallback, handle?: number }} request */
function armFrame(id, request) {
  if (request.handle) real.cancelFrame(request.handle);
  if (frozen !== null) return;
  request.handle = real.requestFrame((time) => {
    frameRequests.delete(id);
    drawing = true;
    try {
      request.callback(time + drift - skipped);
    } finally {
      drawing = false;
      lastFrame = real.now();
    }
  });
}

function rearm() {
  const byDue = [...timers].sort(([, a], [, b]) => a.due - b.due);
  for (const [id, timer] of byDue) arm(id, timer, Math.max(Math.ceil(timer.due - ticks()), 0));
  for (const [id, request] of frameRequests) armFrame(id, request);
}

function earliestTimer() {
  /** @type {[number, Timer] | undefined} */
  let earliest;
  for (const entry of timers) if (!earliest || entry[1].due < earliest[1].due) earliest = entry;
  return earliest;
}

/** Replaces the page's sources of time. */
export function installClock() {
  const PageDate = new Proxy(Date, {
    construct: (target, args, as) => Reflect.construct(target, args.length ? args : [dateNow()], as),
    apply: (target) => new target(dateNow()).toString(),
  });
  Date.now = dateNow;
  Date.prototype.constructor = PageDate;
  performance.now = () => ticks() - skipped;
  Object.assign(globalThis, {
    Date: PageDate,
    setTimeout: timerSetter(false),
    setInterval: timerSetter(true),
    clearTimeout: clearTimer,
    clearInterval: clearTimer,
    requestAnimationFrame(/** @type {FrameRequestCallback} */ callback) {
      if (frameRequests.size === 0 && !isDrawing()) framesBegan = real.now();
      const request = { callback };
      frameRequests.set(++lastId, request);
      armFrame(lastId, request);
      return lastId;
    },
    cancelAnimationFrame(/** @type {number} */ id) {
      real.cancelFrame(frameRequests.get(id)?.handle ?? 0);
      frameRequests.delete(id);
    },
  });
}

/** Whether a frame callback is running, or ran so lately that the next request continues its animation. */
const isDrawing = () => drawing || real.now() - lastFrame < 10;

/** @param {ClockState} state */
export function restoreClock({ offset, pausedAt }) {
  frozen = null;
  if (pausedAt !== undefined) freeze();
  epoch = (pausedAt ?? real.dateNow() + offset) - ticks() + 0.5;
}

/** For how long the page has been asking for one frame after another, or `null` if it waits for none. */
export const animatingFor = () => (frozen === null && frameRequests.size > 0 ? real.now() - framesBegan : null);

/** Whether the page redraws or steps itself often enough to be polling the keys. */
export const isTicking = () =>
  frozen === null &&
  (frameRequests.size > 0 || [...timers.values()].some((timer) => timer.looping && timer.wait <= 50));

/** Whether a one-off timer of at most `wait` is set. @param {number} wait */
export function hasTimer(wait) {
  if (frozen !== null) return false;
  for (const timer of timers.values()) if (!timer.looping && timer.wait <= wait) return true;
  return false;
}

/** How long until the next timer of any kind. */
export const untilNextTimer = () => Math.max((earliestTimer()?.[1].due ?? 0) - ticks(), 0);

/** Jumps over time in which nothing would have happened. @param {number} ms */
export function skipAhead(ms) {
  drift += Math.ceil(ms);
  skipped += Math.ceil(ms);
  rearm();
  publishClock();
}

/** Stops at a whole millisecond of `performance.now`, so that the same steps always give the same differences. */
function freeze() {
  frozen = Math.ceil(ticks());
  frozenAt = frozen;
}

/**
 * The first frame after `now`. Frames fall on binary fractions, which add up with no rounding. They start half a frame
 * in, so that neither a round duration nor a game's fixed step ends exactly on one.
 * @param {number} now
 */
function frameAfter(now) {
  const timeOf = (/** @type {number} */ frame) => frozenAt + Math.ceil((frame + 0.5) * FRAME_MS * 64) / 64;
  const latest = Math.floor((now - frozenAt) / FRAME_MS);
  return [latest, latest + 1].map(timeOf).find((time) => time > now) ?? now;
}

/** Stops page time. */
export function pauseClock() {
  if (frozen === null) freeze();
  rearm();
  publishClock();
}

/** Lets page time run on from where it stands. */
export function resumeClock() {
  drift = ticks() - real.now();
  frozen = null;
  rearm();
  publishClock();
}

/** Sets the date, and fires no timer. @param {number} time */
export function setDate(time) {
  epoch = time - ticks() + 0.5;
  publishClock();
}

/** @param {() => void} callback */
function runUncaught(callback) {
  try {
    callback();
  } catch (error) {
    real.reportError(error);
  }
}

/** Runs the next timer or frame that is due by `end`, if there is one. @param {number} end */
function stepClock(end) {
  const now = ticks();
  const next = earliestTimer();
  const timerDue = next?.[1].due ?? Number.POSITIVE_INFINITY;
  const frameDue = frameRequests.size ? frameAfter(now) : Number.POSITIVE_INFINITY;
  if (Math.min(timerDue, frameDue) > end + 1e-6) return false;
  if (next && timerDue < frameDue) {
    // A time-out of 0 that sets itself again would otherwise hold the clock still for ever.
    frozen = Math.max(timerDue, next[1].turn > 4 && next[1].wait === 0 ? now + 4 : now);
    runUncaught(() => fire(...next));
    return true;
  }
  frozen = frameDue;
  for (const [id, { callback }] of [...frameRequests]) {
    if (frameRequests.delete(id)) runUncaught(() => callback(frameDue - skipped));
  }
  return true;
}

/**
 * Runs page time forward, giving the page its turn after each timer and frame.
 * @param {number} ms
 * @param {number} budget Real time after which to stop, so that a long run is not taken for a hang.
 * @returns {Promise<number>} The page time still to run.
 */
export async function runClock(ms, budget) {
  const wasRunning = frozen === null;
  pauseClock();
  const [end, stop] = [ticks() + ms, real.now() + budget];
  let more = stepClock(end);
  for (; more; more = stepClock(end)) {
    await idle(50);
    if (real.now() > stop) break;
  }
  if (!more) frozen = end;
  const left = Math.max(end - ticks(), more ? 1e-3 : 0);
  if (wasRunning) resumeClock();
  else publishClock();
  return left;
}
