// The matchers of `expect` that test plain values.

/** A subject of the wrong type, which fails with `not` as well as without. */
export class WrongType extends Error {}

const ASYMMETRIC = Symbol("asymmetric matcher");

/** @param {string} name @param {(value: any) => boolean} test */
const matching = (name, test) => ({ [ASYMMETRIC]: test, toJSON: () => name });

/** @param {unknown} value @returns {value is Record<PropertyKey, any>} */
const isObject = (value) => typeof value === "object" && value !== null;

/**
 * Deep equality, in which an undefined member is as good as none.
 * @param {unknown} actual
 * @param {unknown} expected
 * @param {boolean} [partial] Whether `actual` may have more members.
 * @returns {boolean}
 */
function equals(actual, expected, partial = false) {
  if (isObject(expected) && ASYMMETRIC in expected) return expected[ASYMMETRIC](actual);
  if (!isObject(actual) || !isObject(expected)) return Object.is(actual, expected) || actual === expected;
  if (Object.prototype.toString.call(actual) !== Object.prototype.toString.call(expected)) return false;
  if (actual instanceof Date || actual instanceof RegExp) return `${actual.valueOf()}` === `${expected.valueOf()}`;
  if (actual instanceof Set || actual instanceof Map) {
    const [have, wanted] = [items(actual), items(expected)];
    const isFound = (/** @type {unknown} */ one) => have.some((other) => equals(other, one));
    const isWanted = (/** @type {unknown} */ other) => wanted.some((one) => equals(other, one));
    return have.length === wanted.length && wanted.every(isFound) && have.every(isWanted);
  }
  if (Array.isArray(actual) && actual.length !== expected.length) return false;
  const keys = partial ? Object.keys(expected) : [...Object.keys(expected), ...Object.keys(actual)];
  const member = (/** @type {Record<string, any>} */ owner, /** @type {string} */ key) =>
    Object.hasOwn(owner, key) ? owner[key] : undefined;
  return keys.every((key) => equals(member(actual, key), member(expected, key), partial));
}

/** The matchers that compare two values whole, and whether the subject may have more members. */
export const COMPARISONS = { toBe: false, toEqual: false, toStrictEqual: false, toMatchObject: true };

/**
 * The innermost place at which two values first differ, and what each has there.
 * @param {any} actual
 * @param {any} expected
 * @param {boolean} partial
 * @returns {{ place: string, actual: unknown, expected: unknown } | undefined} Undefined if that is the whole value.
 */
export function firstDifference(actual, expected, partial) {
  if (typeof actual === "string" && typeof expected === "string") {
    let at = 0;
    while (at < actual.length && actual[at] === expected[at]) at++;
    if (at < 40 && Math.max(actual.length, expected.length) <= 60) return undefined;
    const [from, to] = [Math.max(at - 20, 0), at + 40];
    const near = (/** @type {string} */ whole) =>
      `${from ? "…" : ""}${whole.slice(from, to)}${to < whole.length ? "…" : ""}`;
    return { place: `[${at}]`, actual: near(actual), expected: near(expected) };
  }
  const isList = Array.isArray(actual);
  if (!isObject(actual) || !isObject(expected) || ASYMMETRIC in expected || isList !== Array.isArray(expected)) {
    return undefined;
  }
  const keys = [...Object.keys(expected), ...(partial && !isList ? [] : Object.keys(actual))];
  const key = keys.find((one) => !equals(actual[one], expected[one], partial));
  if (key === undefined) return undefined;
  const inner = firstDifference(actual[key], expected[key], partial);
  const place = `${isList ? `[${key}]` : `.${key}`}${inner?.place ?? ""}`;
  return { actual: actual[key], expected: expected[key], ...inner, place };
}

/** @param {unknown} value */
function number(value) {
  if (typeof value === "number" && !Number.isNaN(value)) return value;
  throw new WrongType(typeof value === "string" ? "a number, not a string; convert it with Number(…)" : "a number");
}

/** @param {unknown} value */
function text(value) {
  if (typeof value === "string") return value;
  throw new WrongType("a string");
}

/** @param {any} value @returns {any[]} */
function items(value) {
  if (isObject(value) && Symbol.iterator in value) return Array.from(/** @type {any} */ (value));
  throw new WrongType("a string or an array");
}

/** `includes` would look for the word "undefined". @param {string} whole @param {unknown} part */
function includesText(whole, part) {
  if (part === undefined || part === null) throw new WrongType("a string to look for");
  return whole.includes(/** @type {string} */ (part));
}

/** @param {unknown} value @param {string | RegExp} wanted */
const matches = (value, wanted) =>
  wanted instanceof RegExp ? text(value).search(wanted) >= 0 : includesText(text(value), wanted);

/** @type {Record<string, (actual: any, ...expected: any[]) => boolean>} */
export const VALUE_MATCHERS = {
  toBe: (actual, expected) => Object.is(actual, expected) || actual === expected,
  toEqual: (actual, expected) => equals(actual, expected),
  toStrictEqual: (actual, expected) => equals(actual, expected),
  toMatchObject: (actual, expected) => equals(actual, expected, true),
  toContain: (actual, expected) =>
    typeof actual === "string" ? includesText(actual, expected) : items(actual).includes(expected),
  toContainEqual: (actual, expected) => items(actual).some((item) => equals(item, expected)),
  toMatch: matches,
  toHaveLength: (actual, length) => (typeof actual === "string" ? actual : items(actual)).length === number(length),
  toHaveProperty(actual, path, ...expected) {
    if (!isObject(actual)) throw new WrongType("an object");
    const keys = Array.isArray(path)
      ? path
      : String(path)
          .split(/[.[\]]+/)
          .filter(Boolean);
    const found = keys.reduce((owner, key) => owner?.[key], actual);
    return expected.length ? equals(found, expected[0]) : found !== undefined;
  },
  toBeTruthy: (actual) => !!actual,
  toBeFalsy: (actual) => !actual,
  toBeNull: (actual) => actual === null,
  toBeUndefined: (actual) => actual === undefined,
  toBeDefined: (actual) => actual !== undefined,
  toBeNaN: (actual) => Number.isNaN(actual),
  toBeInstanceOf: (actual, type) => actual instanceof type,
  toBeGreaterThan: (actual, bound) => number(actual) > number(bound),
  toBeGreaterThanOrEqual: (actual, bound) => number(actual) >= number(bound),
  toBeLessThan: (actual, bound) => number(actual) < number(bound),
  toBeLessThanOrEqual: (actual, bound) => number(actual) <= number(bound),
  toBeCloseTo: (actual, near, digits = 2) => Math.abs(number(actual) - number(near)) < 10 ** -digits / 2,
  toThrow(actual, expected) {
    if (typeof actual !== "function") throw new WrongType("a function");
    try {
      actual();
      return false;
    } catch (error) {
      if (typeof expected === "function") return error instanceof expected;
      return expected === undefined || matches(/** @type {Error} */ (error).message, expected);
    }
  },
};

/** What may stand within an expected value. @type {Record<string, (sample: any) => object>} */
export const ASYMMETRIC_MATCHERS = {
  anything: () => matching("anything", (value) => value !== null && value !== undefined),
  any: (type) =>
    matching(`any ${type.name}`, (value) => value !== null && value !== undefined && Object(value) instanceof type),
  stringContaining: (part) => ASYMMETRIC_MATCHERS.stringMatching(part),
  stringMatching: (wanted) =>
    matching(`text with ${wanted}`, (value) => typeof value === "string" && matches(value, wanted)),
  objectContaining: (part) =>
    matching(
      `an object with ${JSON.stringify(part)}`,
      (value) => isObject(value) && Object.keys(part).every((key) => equals(value[key], part[key])),
    ),
  arrayContaining: (part) =>
    matching(
      `an array with ${JSON.stringify(part)}`,
      (value) => Array.isArray(value) && items(part).every((one) => value.some((item) => equals(item, one))),
    ),
};
