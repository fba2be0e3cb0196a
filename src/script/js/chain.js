// `.then`, `.catch` and `.finally` on the result of a synchronous call. statement.rs rewrites `x.catch(f)` to
// `__chain(() => x).catch(f)`. The result is a plain value, so it is right with `await` and without.

/** What that rewrite inserts. */
const INSERTED = / __chain\((?:async)?\(\)=>\(|\/\*__chain\*\/\)\)/g;

const rewrittenSource = Function.prototype.call.bind(Function.prototype.toString);

/** @type {(fn: Function) => string} */
export const source = (fn) => rewrittenSource(fn).replace(INSERTED, "");

Function.prototype.toString = function () {
  return source(this);
};

/** @typedef {((value?: unknown) => unknown) | undefined} Callback */

/** @param {() => any} thunk */
export function chain(thunk) {
  /** @type {any} */
  let value;
  let failed = false;
  try {
    value = thunk();
  } catch (error) {
    value = error;
    failed = true;
  }
  /** @type {(onValue?: Callback, onError?: Callback) => unknown} */
  const settle = (onValue, onError) => {
    const callback = failed ? onError : onValue;
    if (typeof callback === "function") return callback(value);
    if (failed) throw value;
    return value;
  };
  /** @type {(name: string, fallback: (...args: Callback[]) => unknown) => [string, Function]} */
  const method = (name, fallback) => [
    name,
    (/** @type {Callback[]} */ ...args) =>
      !failed && typeof value?.[name] === "function" ? value[name](...args) : fallback(...args),
  ];
  return Object.fromEntries([
    method("then", settle),
    method("catch", (onError) => settle(undefined, onError)),
    method("finally", (onEnd) => {
      onEnd?.();
      return settle();
    }),
  ]);
}
