// `expect`. Locators are tested in the page and values here, and the host hears of every outcome.

import { chainOf, pattern } from "./locator.js";
import { ASYMMETRIC_MATCHERS, COMPARISONS, firstDifference, VALUE_MATCHERS, WrongType } from "./values.js";

/** @import { Call, Kit } from "../../script/kit" */
/** @import { Options } from "./locator.js" */
/** @typedef {[matcher: object, options?: Options, inverted?: boolean]} Test */

/** @param {string} state @returns {(options?: Options) => Test} */
const be = (state) => (options) => [{ to: "be", state }, options, options?.[state] === false];
/** @param {string} to @returns {(text: unknown, options?: Options) => Test} */
const have = (to) => (text, options) => [{ to, text: pattern(text) }, options];
/** @param {boolean} contains @returns {(text: unknown, options?: Options) => Test} */
const haveText = (contains) => (text, options) => [
  { to: "text", text: pattern(text), contains, ignoreCase: !!options?.ignoreCase },
  options,
];

/** @type {Record<string, (...args: any[]) => Test>} */
const LOCATOR_MATCHERS = {
  toBeVisible: be("visible"),
  toBeHidden: be("hidden"),
  toBeAttached: be("attached"),
  toBeEnabled: be("enabled"),
  toBeDisabled: be("disabled"),
  toBeEditable: be("editable"),
  toBeChecked: be("checked"),
  toBeFocused: be("focused"),
  toBeEmpty: be("empty"),
  toBeInViewport: be("inViewport"),
  toHaveText: haveText(false),
  toContainText: haveText(true),
  toHaveValue: have("value"),
  toHaveClass: have("class"),
  toContainClass: have("containClass"),
  toHaveAccessibleName: have("name"),
  toHaveCount: (count, options) => [{ to: "count", count }, options],
  toHaveCSS: (name, text, options) => [{ to: "css", name, text: pattern(text) }, options],
  toHaveId: (text, options) => LOCATOR_MATCHERS.toHaveAttribute("id", text, options),
  toHaveAttribute(name, text, options) {
    const isOptions = typeof text === "object" && text !== null && !(text instanceof RegExp);
    return [{ to: "attribute", name, text: isOptions ? undefined : pattern(text) }, isOptions ? text : options];
  },
};

/** @type {Record<string, (...args: any[]) => Test>} */
const PAGE_MATCHERS = { toHaveURL: have("url"), toHaveTitle: have("title") };

/** @param {object} matchers @param {string} advice */
const hintsFor = (matchers, advice) => Object.fromEntries(Object.keys(matchers).map((name) => [name, advice]));

const HINTS = {
  toPass: "expect.poll(() => value), which retries",
  resolves: "the value itself; calls are synchronous",
  rejects: "expect(() => …).toThrow(); calls are synchronous",
  toHaveScreenshot: "locator.pixels().hash",
  toHaveJSProperty: "expect.poll(() => locator.evaluate((element) => element.name))",
};

/** @param {Call} call @param {Kit} kit @param {object} page */
export function defineExpect(call, kit, page) {
  /** @typedef {{ subject: any, negated: boolean, options?: Options }} Claim */
  /** @type {WeakMap<object, Claim>} */
  const claims = new WeakMap();

  /**
   * A family of matchers.
   * @template Matcher
   * @param {string} label
   * @param {Record<string, Matcher>} matchers
   * @param {Record<string, string>} hints
   * @param {(claim: Claim, name: string, matcher: Matcher, args: unknown[]) => unknown} run
   */
  function family(label, matchers, hints, run) {
    const claimOf = (/** @type {object} */ self) => /** @type {Claim} */ (claims.get(self));
    const make = (/** @type {Claim} */ claim) => {
      const made = Object.create(prototype);
      claims.set(made, claim);
      return made;
    };
    const prototype = {
      get not() {
        return make({ ...claimOf(this), negated: !claimOf(this).negated });
      },
    };
    for (const [name, matcher] of Object.entries(matchers)) {
      /** @this {object} @param {...unknown} args */
      const value = function (...args) {
        return run(claimOf(this), name, matcher, args);
      };
      Object.defineProperty(prototype, name, { value });
    }
    kit.guard(label, prototype, { ...HINTS, ...hints });
    return make;
  }

  /** @param {Claim} claim @param {string} name @param {(...args: any[]) => Test} matcher @param {unknown[]} args */
  function inPage({ subject, negated }, name, matcher, args) {
    const [test, options, inverted = false] = matcher(...args);
    const claim = { locator: chainOf(subject), matcher: test, negated: negated !== inverted };
    call({ name, timeout: options?.timeout, op: { do: { expect: claim } } });
  }

  /** @param {unknown} value */
  function show(value) {
    const text = typeof value === "string" ? JSON.stringify(value) : kit.format(value);
    return text.length > 600 ? `${text.slice(0, 600)}…` : text;
  }

  /** Where two values part, if they are too long to compare by eye. @param {unknown} actual @param {unknown} expected @param {boolean} partial */
  function pointOut(actual, expected, partial) {
    const isLong = Math.max(show(actual).length, show(expected).length) > 60;
    const found = isLong && firstDifference(actual, expected, partial);
    if (!found) return "";
    return `; first difference at ${found.place}: expected ${show(found.expected)}, received ${show(found.actual)}`;
  }

  /** @param {unknown} actual @param {Claim} claim @param {string} name @param {unknown[]} args @returns {string | undefined} */
  function failureOf(actual, { negated, options }, name, args) {
    let detail = "";
    try {
      if (VALUE_MATCHERS[name](actual, ...args) !== negated) return undefined;
      if (!negated && name in COMPARISONS) detail = pointOut(actual, args[0], Reflect.get(COMPARISONS, name));
    } catch (error) {
      if (!(error instanceof WrongType)) throw error;
      detail = `; it needs ${error.message}`;
    }
    const wanted = `${negated ? "not " : ""}${name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)}`;
    const note = options?.message ? `${options.message}: ` : "";
    return `${note}expected ${`${wanted} ${args.map(show).join(", ")}`.trim()}, received ${show(actual)}${detail}`;
  }

  /** @param {string} name @param {string | undefined} failure */
  const conclude = (name, failure) => void call({ name, op: { conclude: failure ?? null } });

  /** @param {Claim} claim @param {string} name @param {unknown} _ @param {unknown[]} args */
  function polled(claim, name, _, args) {
    const began = Date.now();
    // Models give the time-out to the matcher, as they do on a locator.
    const timeout = claim.options?.timeout ?? /** @type {Options | undefined} */ (args[1])?.timeout;
    /** @param {unknown} actual @returns {boolean} */
    const isOver = (actual) => {
      const failure = failureOf(actual, claim, name, args);
      if (failure && call({ name, timeout, op: { retry: Date.now() - began } })) return false;
      conclude(name, failure && `${failure}, until the time-out`);
      return true;
    };
    /** @returns {unknown} */
    const attempt = () => {
      for (;;) {
        const actual = claim.subject();
        if (actual instanceof Promise) return actual.then((value) => (isOver(value) ? undefined : attempt()));
        if (isOver(actual)) return undefined;
      }
    };
    return attempt();
  }

  const readFirst = hintsFor(VALUE_MATCHERS, "a matcher such as toBeVisible, or read a value first, as with count()");
  const passLocator = hintsFor({ ...LOCATOR_MATCHERS, ...PAGE_MATCHERS }, "it on a locator or `page`, not on a value");
  const onLocator = family("expect(locator)", LOCATOR_MATCHERS, readFirst, inPage);
  const onPage = family("expect(page)", PAGE_MATCHERS, hintsFor(LOCATOR_MATCHERS, "it on a locator"), inPage);
  const onPoll = family("expect.poll(…)", VALUE_MATCHERS, passLocator, polled);
  const onValue = family("expect(value)", VALUE_MATCHERS, passLocator, (claim, name, _, args) =>
    conclude(name, failureOf(claim.subject, claim, name, args)),
  );

  /** @param {string | Options} [note] */
  const optionsOf = (note) => (typeof note === "string" ? { message: note } : note);

  /** @param {unknown} subject @param {string | Options} [note] */
  function expect(subject, note) {
    // A promise is always truthy and never equal to anything, so an assertion on it would prove nothing.
    if (subject instanceof Promise) throw new TypeError("expect was given a promise; await it first");
    const make = subject === page ? onPage : chainOf(subject) ? onLocator : onValue;
    return make({ subject, negated: false, options: optionsOf(note) });
  }

  /** @param {unknown} subject @param {string | Options} [note] */
  function poll(subject, note) {
    if (typeof subject !== "function") throw new TypeError("expect.poll takes a function that reads a value");
    return onPoll({ subject, negated: false, options: optionsOf(note) });
  }

  return kit.guard("expect", Object.assign(expect, ASYMMETRIC_MATCHERS, { poll }), { soft: "expect" });
}
