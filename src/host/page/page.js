// `page`, with its keyboard, mouse and clock; and `expect`.

import { defineExpect } from "./expect.js";
import { connect, defineLocators, pattern } from "./locator.js";

/** @import { Options } from "./locator.js" */

/** Playwright's older calls, which take a selector first. */
const BY_SELECTOR =
  "click dblclick hover fill type press check uncheck focus selectOption setInputFiles textContent innerText innerHTML " +
  "inputValue getAttribute isVisible isHidden isEnabled isDisabled isChecked";

const HINTS = {
  $: "page.locator(css).first()",
  $$: "page.locator(css).all()",
  $eval: "page.locator(css).first().evaluate(fn)",
  $$eval: "page.locator(css).evaluateAll(fn)",
  on: "page.onNextDialog, page.dialogs(), page.downloads() or page.audit(); errors are reported with every result",
  once: "page.onNextDialog({ accept }) before the input that opens the dialog",
  waitForEvent: "the input alone, then page.downloads() or page.dialogs(). `page` follows a pop-up by itself",
  waitForResponse: "the input alone, which waits for its requests, then expect(…)",
  waitForRequest: "the input alone, which waits for its requests, then expect(…)",
  route: "the app's real server; requests cannot be mocked",
  request: "the global `http`",
  context: "page.evaluate for cookies and storage",
  addInitScript: "page.evaluate, then page.reload()",
  frame: "page.frameLocator(css)",
  frames: "page.frameLocator(css)",
  accessibility: "page.snapshot()",
  dragAndDrop: "locator.dragTo(target)",
};

/** Milliseconds, or Playwright's "ss", "mm:ss" and "hh:mm:ss". @param {number | string} time */
const millisecondsOf = (time) =>
  typeof time === "string" ? 1000 * time.split(":").reduce((sum, part) => sum * 60 + Number(part), 0) : time;

/** @param {string | number | Date} time */
function instantOf(time) {
  const instant = new Date(time).getTime();
  if (Number.isNaN(instant)) throw new TypeError(`${time} is not a time; write it as "2030-01-31T09:00:00Z"`);
  return instant;
}

/** A URL or a path with `*` and `**`, as a regular expression. @param {string} glob */
function globToRegExp(glob) {
  const source = glob.replace(
    /\*\*?|[.+?^${}()|[\]\\]/g,
    (mark) => ({ "**": ".*", "*": "[^/]*" })[mark] ?? `\\${mark}`,
  );
  return new RegExp(`^${glob.startsWith("/") ? "https?://[^/]+" : ""}${source}$`);
}

/** @type {import("../../script/kit").Shim} */
export default (call, kit) => {
  const { Finders, evaluate } = defineLocators(call, kit);
  const { ask, send } = connect(call);
  /** @param {string} name @param {unknown} argument */
  const key = (name, argument) => send(`keyboard.${name}`, { keyboard: { [name]: argument } });
  /** @param {string} name @param {unknown} argument */
  const point = (name, argument) => send(`mouse.${name}`, { mouse: { [name]: argument } });

  const keyboard = {
    press: (/** @type {string} */ keys, /** @type {Options} */ { delay } = {}) =>
      delay ? key("hold", [keys, delay]) : key("press", keys),
    down: (/** @type {string} */ keys) => key("down", keys),
    up: (/** @type {string} */ keys) => key("up", keys),
    hold: (/** @type {string} */ keys, /** @type {number} */ ms) => key("hold", [keys, ms]),
    type: (/** @type {string} */ text) => key("type", text),
    insertText: (/** @type {string} */ text) => key("insert", text),
  };

  /** @type {Record<string, (x: any, y: number, options?: Options) => void>} */
  const mouse = {
    move: (x, y, options) => point("move", [{ x, y }, options?.steps ?? 1]),
    down: (options) => point("down", options?.button ?? "left"),
    up: (options) => point("up", options?.button ?? "left"),
    click: (x, y, options = {}) => point("click", [{ x, y }, options]),
    dblclick: (x, y, options) =>
      point("click", [
        { x, y },
        { ...options, clickCount: 2 },
      ]),
    wheel: (x, y) => point("wheel", { x, y }),
  };

  const clock = {
    pause: () => send("clock.pause", { clock: "pause" }),
    resume: () => send("clock.resume", { clock: "resume" }),
    runFor: (/** @type {number | string} */ time) => send("clock.runFor", { clock: { runFor: millisecondsOf(time) } }),
    setSystemTime: (/** @type {string} */ time) => send("clock.setSystemTime", { clock: { setTime: instantOf(time) } }),
    // The clock is always installed.
    install: (/** @type {Options} */ { time } = {}) => (time === undefined ? undefined : clock.setSystemTime(time)),
  };
  const clockHints = {
    fastForward: "runFor(ms)",
    pauseAt: "setSystemTime(iso), then pause()",
    setFixedTime: "setSystemTime(iso)",
  };

  const page = Object.assign(new Finders([]), {
    keyboard: kit.guard("page.keyboard", keyboard),
    mouse: kit.guard("page.mouse", mouse),
    clock: kit.guard("page.clock", clock, clockHints),
    goto: (/** @type {string} */ path) => send("goto", { goto: path }),
    reload: () => send("reload", "reload"),
    goBack: () => send("goBack", { go: -1 }),
    goForward: () => send("goForward", { go: 1 }),
    close: () => send("close", "close"),
    url: () => ask("url", "url"),
    title: () => ask("title", "title"),
    content: () => ask("content", { read: [[], { read: "html" }] }),
    setViewportSize: (/** @type {object} */ size) => send("setViewportSize", { setViewport: size }),
    viewportSize: () => ask("viewportSize", "viewport"),
    snapshot: () => ask("snapshot", { snapshot: null }),
    screenshot: (/** @type {Options} */ { fullPage } = {}) => send("screenshot", { screenshot: { fullPage } }),
    evaluate: (/** @type {unknown} */ code, /** @type {unknown} */ arg) => evaluate("evaluate", "page", code, arg),
    audio: (/** @type {number} */ ms = 500) => ask("audio", { audio: ms }),
    onNextDialog: (/** @type {object} */ answer) => send("onNextDialog", { onNextDialog: answer }),
    dialogs: () => ask("dialogs", "dialogs"),
    downloads: () =>
      ask("downloads", "downloads").map((/** @type {[string, number]} */ [name, bytes], /** @type {number} */ index) =>
        Object.defineProperties(
          { name, bytes },
          {
            text: { value: () => ask("text", { downloadText: index }) },
            base64: { value: () => ask("base64", { downloadBase64: index }) },
          },
        ),
      ),
    audit: () => ask("audit", "audit"),
    waitForTimeout: (/** @type {number} */ ms) => send("waitForTimeout", { sleep: ms }),
    waitForLoadState: () => send("waitForLoadState", "settle"),
    waitForNavigation: () => send("waitForNavigation", "settle"),
    /** @param {string} css @param {Options} [options] */
    waitForSelector(css, options) {
      const found = page.locator(css).first();
      found.waitFor(options);
      return found;
    },
    /** @param {string | RegExp} url @param {Options} [options] */
    waitForURL(url, options) {
      const text = pattern(typeof url === "string" && url.includes("*") ? globToRegExp(url) : url);
      send("waitForURL", { waitFor: { locator: [], matcher: { to: "url", text }, negated: false } }, options);
    },
    /** @param {unknown} code @param {unknown} [arg] @param {Options} [options] */
    waitForFunction(code, arg, options) {
      const began = Date.now();
      for (;;) {
        const value = evaluate("waitForFunction", "page", code, arg);
        if (value) return value;
        const again = call({ name: "waitForFunction", timeout: options?.timeout, op: { retry: Date.now() - began } });
        if (!again) throw new Error(`waitForFunction: it still gives ${kit.format(value)}`);
      }
    },
  });
  for (const name of BY_SELECTOR.split(" ")) {
    /** @param {string} css @param {...unknown} rest */
    const value = (css, ...rest) => {
      const found = page.locator(css).first();
      return Reflect.get(found, name).apply(found, rest);
    };
    Object.defineProperty(page, name, { value });
  }
  Object.defineProperty(page, kit.show, { value: () => "the page; page.snapshot() shows what is on it" });
  return { page: kit.guard("page", page, HINTS), expect: defineExpect(call, kit, page) };
};
