// `sleep` and timers. A timer fires between statements, while a promise is awaited, or after the last statement.

/** @import { Call } from "../kit" */
/** @typedef {{ due: number, every?: number, run: () => void }} Timer */

/** @param {Call} call */
export function createTimers(call) {
  const now = performance.now.bind(performance);
  /** @type {Map<number, Timer>} */
  const timers = new Map();
  let lastId = 0;

  /** @param {number} ms */
  function sleep(ms) {
    if (!Number.isFinite(ms)) throw new TypeError("sleep takes a number of milliseconds");
    call({ op: "sleep", ms });
  }

  /** @type {(repeats: boolean) => (callback: Function, ms?: number, ...args: unknown[]) => number} */
  const setter =
    (repeats) =>
    (callback, ms, ...args) => {
      if (typeof callback !== "function") throw new TypeError("a timer needs a function; to wait, use sleep(ms)");
      const delay = Math.max(Number(ms) || 0, repeats ? 1 : 0);
      timers.set(++lastId, { due: now() + delay, every: repeats ? delay : undefined, run: () => callback(...args) });
      return lastId;
    };
  const clear = (/** @type {number} */ id) => void timers.delete(id);

  /** @type {(id: number, timer: Timer) => void} */
  function fire(id, timer) {
    if (timer.every === undefined) timers.delete(id);
    else timer.due = now() + timer.every;
    timer.run();
  }

  return {
    globals: {
      sleep,
      setTimeout: setter(false),
      setInterval: setter(true),
      setImmediate: (/** @type {Function} */ callback) => setter(false)(callback),
      clearTimeout: clear,
      clearInterval: clear,
    },
    runDue() {
      if (timers.size === 0) return;
      const due = [...timers].filter(([, timer]) => timer.due <= now()).sort((a, b) => a[1].due - b[1].due);
      for (const [id, timer] of due) if (timers.has(id)) fire(id, timer);
    },
    /**
     * Waits for the next timer and fires it. Returns false if none is worth waiting for.
     * @param {boolean} awaiting Whether a promise waits. If not, intervals alone do not keep the program alive.
     */
    runNext(awaiting) {
      if (timers.size === 0) return false;
      const all = [...timers];
      if (!awaiting && all.every(([, timer]) => timer.every !== undefined)) return false;
      const [id, timer] = all.reduce((first, other) => (other[1].due < first[1].due ? other : first));
      sleep(Math.min(timer.due - now(), Number.MAX_SAFE_INTEGER));
      fire(id, timer);
      return true;
    },
  };
}
