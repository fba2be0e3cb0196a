// Turns a wrong member of an API object into an error that names the right one.

/** @import { Call, Kit } from "../kit" */

/** Members that the language and our own code probe for on any object. */
const PROBED = new Set(["then", "catch", "finally", "toJSON"]);

/** @param {object} object */
function members(object) {
  const names = new Set();
  for (let owner = object; owner && owner !== Object.prototype; owner = Object.getPrototypeOf(owner)) {
    for (const name of Object.getOwnPropertyNames(owner)) names.add(name);
  }
  return [...names].filter((name) => name !== "constructor" && !name.startsWith("_") && !PROBED.has(name));
}

/** @type {(call: Call) => Kit["guard"]} */
export const createGuard =
  (call) =>
  (name, object, hints = {}) => {
    // As the object's prototype, the proxy is asked only about members that the object lacks.
    const fallback = new Proxy(Object.create(Object.getPrototypeOf(object)), {
      get(inherited, key, receiver) {
        if (typeof key === "symbol" || key in inherited || PROBED.has(key))
          return Reflect.get(inherited, key, receiver);
        const missing = `${name}.${key} does not exist`;
        if (Object.hasOwn(hints, key)) throw new TypeError(`${missing}; use ${hints[key]}`);
        const among = members(receiver);
        const nearest = call({ op: "nearest", name: key, among });
        const advice = nearest ? `did you mean ${name}.${nearest}?` : `there are: ${among.join(", ")}`;
        throw new TypeError(`${missing}; ${advice}`);
      },
    });
    return Object.setPrototypeOf(object, fallback);
  };
