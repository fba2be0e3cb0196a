// The browser's own functions, taken before the app can replace them and before the clock does.

// Games declare their own global `Map`, `Text` or `Range`. All these files share one scope, so this shields them all.
// biome-ignore lint/suspicious/noShadowRestrictedNames: the shadowing is the point
export const { Map, Set, Promise, Event, File, Range, URL, Request, Text, Element } = globalThis;

/** @import { FaultKind, Message } from "./protocol" */

export const real = {
  setTimeout: setTimeout.bind(globalThis),
  clearTimeout: clearTimeout.bind(globalThis),
  requestFrame: requestAnimationFrame.bind(globalThis),
  cancelFrame: cancelAnimationFrame.bind(globalThis),
  now: performance.now.bind(performance),
  dateNow: Date.now,
  postTask: scheduler.postTask.bind(scheduler),
  reportError: reportError.bind(globalThis),
  scrollTo: scrollTo.bind(globalThis),
  styleOf: getComputedStyle.bind(globalThis),
};

/** A failure that is reported to the caller, as opposed to a defect in these files. */
export class Fault {
  /**
   * @param {FaultKind} kind
   * @param {string | (() => string)} message A function when it is costly, since most faults are retried unread.
   * @param {boolean} [final] Whether waiting cannot help.
   */
  constructor(kind, message, final = kind === "usage") {
    this.kind = kind;
    this.explain = typeof message === "string" ? () => message : message;
    this.final = final;
  }
}

/** @param {number} ms @returns {Promise<void>} */
export const delay = (ms) => new Promise((resolve) => real.setTimeout(resolve, ms));

/** Resolves at the next frame. A hidden frame never draws, hence the timer. @returns {Promise<unknown>} */
export const nextFrame = () =>
  new Promise((resolve) => {
    real.requestFrame(resolve);
    real.setTimeout(resolve, 250);
  });

/**
 * Resolves once no task is queued, which is when a task of the lowest priority gets its turn.
 * @param {number} limit How long a page that is never idle may hold it back.
 * @returns {Promise<boolean>} Whether the page did fall idle.
 */
export const idle = (limit) =>
  new Promise((resolve) => {
    const timer = real.setTimeout(resolve, limit, false);
    const done = () => {
      real.clearTimeout(timer);
      resolve(true);
    };
    real.postTask(done, { priority: "background" });
  });

/** Tells the Rust side something that it did not ask for. @param {Message} message */
export function tell(message) {
  Reflect.get(globalThis, "__harnessTell")?.(JSON.stringify(message));
}

/**
 * Puts `wrapper` around a method, where the browser has it.
 * @param {object | undefined} owner
 * @param {string} name
 * @param {(proceed: () => any, self: any, args: any[]) => unknown} wrapper
 */
export function intercept(owner, name, wrapper) {
  const original = owner && Reflect.get(owner, name);
  if (!owner || typeof original !== "function") return;
  /** @type {ProxyHandler<Function>} */
  const handler = { apply: (target, self, args) => wrapper(() => Reflect.apply(target, self, args), self, args) };
  Reflect.set(owner, name, new Proxy(original, handler));
}

/** Hears an event before the app can stop it. @param {string[]} types @param {(event: Event) => void} listener */
export function overhear(types, listener) {
  for (const type of types) addEventListener(type, listener, { capture: true, passive: true });
}
