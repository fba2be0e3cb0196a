// Sets up a realm: the built-in globals, the kit for shims, and the entry points that realm.rs calls.

import { chain, source } from "./js/chain.js";
import { format, formatAll, show } from "./js/format.js";
import { createGuard } from "./js/guard.js";
import { mendLocaleMethods } from "./js/locale.js";
import { createRequire, explainUndefined } from "./js/node.js";
import { createTimers } from "./js/timers.js";
import { webGlobals } from "./js/web.js";

/** @import { Call, Shim } from "./kit" */
/** @typedef {(json: string) => unknown} Native */

// Taken now, since a program may replace them.
const { stringify } = JSON;
const { isArray } = Array;

/** @type {(native: Native) => Call} */
const connect = (native) => (request) => {
  // With no prototype, a `toJSON` that a program put on Object.prototype cannot swap the request for another.
  const isRecord = typeof request === "object" && request !== null && !isArray(request);
  return native(stringify(isRecord ? { __proto__: null, ...request } : request) ?? "null");
};

/** @param {object} globals */
const define = (globals) => Object.defineProperties(globalThis, Object.getOwnPropertyDescriptors(globals));

/** Errors' lines are read from their stacks, and a stack hook would hand a program the shims' private functions. */
function sealStacks() {
  Reflect.set(Error, "stackTraceLimit", 64);
  Reflect.deleteProperty(Error, "stackTraceLimit");
  Reflect.deleteProperty(Error, "prepareStackTrace");
}

/**
 * What each built-in mutator returns. Another method of the same name, such as `http.delete`, has something to say.
 * @type {Record<string, (value: unknown) => boolean>}
 */
const IS_ECHO = {
  push: (value) => typeof value === "number",
  unshift: (value) => typeof value === "number",
  set: (value) => value instanceof Map || value instanceof WeakMap,
  add: (value) => value instanceof Set || value instanceof WeakSet,
  delete: (value) => typeof value === "boolean",
};

/** @param {Native} native */
export default function start(native) {
  const call = connect(native);
  const guard = createGuard(call);
  const timers = createTimers(call);
  /** @param {unknown[]} values */
  const print = (...values) => void call({ op: "print", text: formatAll(values) });
  /** @type {Record<string, unknown>} */
  const hosted = {};
  /** @type {(() => void)[][]} */
  const endings = [];
  /** @type {{ value: unknown } | undefined} */
  let returned;

  sealStacks();
  define(timers.globals);
  define(webGlobals(call));
  mendLocaleMethods();
  const printers = ["log", "info", "warn", "error", "debug", "dir", "table"].map((name) => [name, print]);
  define({ console: guard("console", Object.fromEntries(printers)), require: createRequire(hosted, guard) });
  Object.defineProperties(globalThis, {
    __chain: { value: chain },
    __return: {
      value: (/** @type {unknown} */ value) => {
        returned = { value };
      },
    },
  });

  return {
    /** @type {(index: number, shim: Shim, native: Native) => void} */
    install(index, shim, native) {
      endings[index] = [];
      const atEnd = (/** @type {() => void} */ callback) => void endings[index].push(callback);
      const globals = shim(connect(native), { guard, source, format, print, show, atEnd });
      define(globals);
      Object.defineProperties(hosted, Object.getOwnPropertyDescriptors(globals));
    },
    returned: () => returned,
    /** @type {(value: unknown, mutator?: string) => void} */
    printResult(value, mutator) {
      if (value === undefined || (mutator && IS_ECHO[mutator](value))) return;
      const text = value === "" ? '""' : format(value);
      if (text !== "") print(text);
    },
    runDueTimers: timers.runDue,
    runNextTimer: timers.runNext,
    /** @param {number} index */
    end(index) {
      const callbacks = endings[index];
      for (let at = 0; at < callbacks.length; at++) callbacks[at]();
    },
    /** @param {unknown} thrown */
    describe(thrown) {
      // QuickJS throws null when it has no memory left for an error.
      if (thrown === null) return "null was thrown, or the program ran out of memory";
      if (!(thrown instanceof Error)) return `uncaught: ${format(thrown)}`.toWellFormed();
      const text = thrown.name === "Error" && thrown.message ? `${thrown.message}` : format(thrown);
      const hint = thrown instanceof ReferenceError ? explainUndefined(thrown.message, hosted, call) : "";
      return (hint ? `${text}. ${hint}` : text).toWellFormed();
    },
  };
}
