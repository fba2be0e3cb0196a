// Values as text. Plain data comes out as compact JSON; the rest in the shortest form that says what it is.

/** The key of a method that returns the text to print for its object. */
export const show = Symbol("show");

const MAX_DEPTH = 32;

/** @type {(value: unknown) => string} */
export const format = (value) => (typeof value === "string" ? value : nested(value, []));

/**
 * The arguments of `console.log`, with its `%s` placeholders.
 * @param {unknown[]} values
 */
export function formatAll(values) {
  const [first, ...rest] = values;
  if (typeof first !== "string" || rest.length === 0) return values.map(format).join(" ");
  const filled = first.replace(/%[sdifoOj]/g, (placeholder) => (rest.length ? format(rest.shift()) : placeholder));
  return [filled, ...rest].map(format).join(" ");
}

/** @type {(value: any, parents: unknown[]) => string} */
function nested(value, parents) {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return `[function ${value.name || "anonymous"}]`;
  if (typeof value !== "object" || value === null) return String(value);
  const shown = typeof value[show] === "function" ? value[show]() : undefined;
  if (shown || (shown === "" && parents.length === 0)) return shown;
  if (value instanceof Error || value instanceof RegExp) return String(value);
  if (value instanceof Promise) return "[a promise: await it]";
  if (parents.includes(value)) return "[circular]";
  if (parents.length >= MAX_DEPTH) return "…";

  const inside = [...parents, value];
  const list = (/** @type {Iterable<unknown>} */ items) => `[${Array.from(items, (item) => nested(item, inside))}]`;
  if (typeof value.toJSON === "function") return nested(value.toJSON(), inside);
  if (Array.isArray(value)) return list(value);
  if (value instanceof Map || value instanceof Set) return `${value.constructor.name} ${list(value)}`;
  if (ArrayBuffer.isView(value) && Symbol.iterator in value) return list(/** @type {Uint8Array} */ (value));
  if (Symbol.iterator in value && "next" in value) return "[an iterator: spread it with [...it]]";
  return `{${Object.entries(value).map(([key, member]) => `${JSON.stringify(key)}:${nested(member, inside)}`)}}`;
}
