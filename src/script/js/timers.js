// `sleep` and timers. A timer fires between statements, while a promise is awaited, or after the last statement.

/** @import { Call } from "../kit" */
/** @typedef {{ id: number, due: number, every?: number, run: () => void }} Timer */

/** @param {Call} call */
export function createTimers(call) {
  const now = performance.now.bind(performance);
  /** @type {Timer[]} Soonest first. */
  const queue = [];
  let lastId = 0;

  /** @param {number} ms */
  function sleep(ms) {
    if (!Number.isFinite(ms)) throw new TypeError("sleep takes a number of milliseconds");
    call({ op: "sleep", ms });
  }

  /** @param {Timer} timer */
  function schedule(timer) {
    let [low, high] = [0, queue.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (queue[middle].due <= timer.due) low = middle + 1;
      else high = middle;
    }
    queue.splice(low, 0, timer);
  }

  /** @type {(repeats: boolean) => (callback: Function, ms?: number, ...args: unknown[]) => number} */
  const setter =
    (repeats) =>
    (callback, ms, ...args) => {
      if (typeof callback !== "function") throw new TypeError("a timer needs a function; to wait, use sleep(ms)");
      const delay = Math.max(Number(ms) || 0, repeats ? 1 : 0);
      schedule({ id: ++lastId, due: now() + delay, every: repeats ? delay : undefined, run: () => callback(...args) });
      return lastId;
    };

  /** @param {number} id */
  function clear(id) {
    const at = queue.findLastIndex((timer) => timer.id === id);
    if (at >= 0) queue.splice(at, 1);
  }

  function fireFirst() {
    const timer = /** @type {Timer} */ (queue.shift());
    if (timer.every !== undefined) schedule({ ...timer, due: now() + timer.every });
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
      const start = now();
      while (queue.length > 0 && queue[0].due < start) fireFirst();
    },
    /**
     * Waits for the next timer and fires it. Returns false if none is worth waiting for.
     * @param {boolean} awaiting Whether a promise waits. If not, intervals alone do not keep the program alive.
     */
    runNext(awaiting) {
      if (!queue.some((timer) => awaiting || timer.every === undefined)) return false;
      sleep(Math.min(queue[0].due - now(), Number.MAX_SAFE_INTEGER));
      fireFirst();
      return true;
    },
  };
}
