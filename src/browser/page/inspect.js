// Reads elements, and tests them against what is expected.

import { boxOf, controlOf } from "./aim.js";
import {
  holderOf,
  isFocused,
  isShown,
  isVisible,
  quote,
  shownText,
  showPattern,
  squeeze,
  textOf,
  textTest,
} from "./dom.js";
import { atMostOne, exactlyOne, explainNoMatch, listSome, showLocator } from "./explain.js";
import { isChecked, isReadOnly, valueIn } from "./fields.js";
import { areaOf, intersection } from "./layout.js";
import { locate } from "./locate.js";
import { describe, nameOf } from "./names.js";
import { Fault, real } from "./natives.js";
import { isDisabled } from "./roles.js";

/** @import { Matcher, Pattern, Query, State, Step } from "./protocol" */
/** @typedef {{ holds: boolean, expected: string, received: () => string, missing?: boolean, difference?: () => string }} Finding */

/** Whether some of it is in the window, and not scrolled out of a box around it. @param {Element} element */
function isInViewport(element) {
  let seen = intersection(element.getBoundingClientRect(), new DOMRect(0, 0, innerWidth, innerHeight));
  for (let at = holderOf(element); at && !at.matches("body, html"); at = holderOf(at)) {
    if (!real.styleOf(at).overflow.includes("visible")) seen = intersection(seen, at.getBoundingClientRect());
  }
  return isVisible(element) && areaOf(seen) > 0;
}

/** Each state's test, and the word for its opposite. @type {Record<State, [(element: Element) => boolean, string]>} */
const STATES = {
  visible: [isShown, "hidden"],
  hidden: [(element) => !isShown(element), "visible"],
  attached: [() => true, "absent"],
  enabled: [(element) => !isDisabled(controlOf(element)), "disabled"],
  disabled: [(element) => isDisabled(controlOf(element)), "enabled"],
  editable: [(element) => !isDisabled(controlOf(element)) && !isReadOnly(controlOf(element)), "not editable"],
  checked: [isChecked, "unchecked"],
  focused: [isFocused, "not focused"],
  empty: [(element) => !(element.matches("input, textarea") ? valueIn(element) : textOf(element).trim()), "not empty"],
  inViewport: [isInViewport, "out of view"],
};

/** The states that have an answer when nothing matches. @type {Partial<Record<State, boolean>>} */
const WHEN_ABSENT = { visible: false, hidden: true, attached: false, inViewport: false };

/** @param {Step[]} steps @param {Query} query */
export function read(steps, query) {
  switch (query.read) {
    case "count":
      return locate(steps).length;
    case "texts":
      return locate(steps).map((element) => element.textContent ?? "");
    case "innerTexts":
      return locate(steps).map(shownText);
    case "text":
      return exactlyOne(steps).textContent ?? "";
    case "innerText":
      return shownText(exactlyOne(steps));
    case "html":
      return exactlyOne(steps).innerHTML;
    case "value":
      return valueIn(exactlyOne(steps));
    case "attribute":
      return exactlyOne(steps).getAttribute(query.name);
    case "box": {
      const element = exactlyOne(steps);
      return element.getClientRects().length ? boxOf(element) : null;
    }
    case "state": {
      const element = query.state in WHEN_ABSENT ? atMostOne(steps) : exactlyOne(steps);
      return element ? STATES[query.state][0](element) : WHEN_ABSENT[query.state];
    }
  }
}

/** @param {Pattern} pattern @param {{ contains: boolean, ignoreCase: boolean }} how @returns {(text: string) => boolean} */
function wordingTest(pattern, { contains, ignoreCase }) {
  if (typeof pattern !== "string") {
    return textTest({ ...pattern, flags: ignoreCase ? `${pattern.flags.replace("i", "")}i` : pattern.flags });
  }
  const fold = (/** @type {string} */ text) => (ignoreCase ? squeeze(text).toLowerCase() : squeeze(text));
  return (text) => (contains ? fold(text).includes(fold(pattern)) : fold(text) === fold(pattern));
}

/** Texts up to this long are compared by eye. */
const SHORT_TEXT = 60;
/** A received text is cut here. */
const LONG_TEXT = 300;

/**
 * Where a long text first differs from the one that was wanted.
 * @param {Pattern} wanted
 * @param {string} actual
 * @param {boolean} [ignoreCase]
 */
function pointOut(wanted, actual, ignoreCase) {
  if (typeof wanted !== "string" || Math.max(wanted.length, actual.length) <= SHORT_TEXT) return "";
  const fold = (/** @type {string | undefined} */ char) => (ignoreCase ? char?.toLowerCase() : char);
  let at = 0;
  while (at < actual.length && fold(actual[at]) === fold(wanted[at])) at++;
  const near = (/** @type {string} */ text) => quote(at > 20 ? `…${text.slice(at - 20)}` : text, SHORT_TEXT);
  return `[${at}]: expected ${near(wanted)}, received ${near(actual)}`;
}

/** A long text, from just before the place that starts most like the part that was wanted. @param {Pattern} wanted @param {string} actual */
function fromNearest(wanted, actual) {
  if (typeof wanted !== "string" || actual.length <= LONG_TEXT) return actual;
  let length = 0;
  while (length < wanted.length && actual.includes(wanted.slice(0, length + 1))) length++;
  const at = actual.indexOf(wanted.slice(0, length));
  return length > 3 && at > SHORT_TEXT ? `…${actual.slice(at - SHORT_TEXT)}` : actual;
}

/**
 * The first of a long list's texts that is not as wanted.
 * @param {Pattern[]} wanted
 * @param {string[]} actual
 * @param {Extract<Matcher, { to: "text" }>} matcher
 */
function pointOutInList(wanted, actual, matcher) {
  if (Math.max(wanted.map(showPattern).join().length, actual.join().length) <= SHORT_TEXT) return "";
  let at = 0;
  while (at < Math.min(wanted.length, actual.length) && wordingTest(wanted[at], matcher)(actual[at])) at++;
  const [one, other] = [wanted.at(at), actual.at(at)];
  const inner = typeof one === "string" && other !== undefined && pointOut(squeeze(one), other, matcher.ignoreCase);
  const [left, right] = [one, other].map((text) => (text === undefined ? "no more" : showPattern(text)));
  return `[${at}]${inner || `: expected ${left}, received ${right}`}`;
}

/** @param {Step[]} steps @param {Extract<Matcher, { to: "text" }>} matcher @returns {Finding} */
function testText(steps, matcher) {
  const { text, contains } = matcher;
  const verb = contains ? "contain the text" : "have the text";
  if (!Array.isArray(text)) {
    const actual = textOf(exactlyOne(steps));
    const received = () => quote(contains ? fromNearest(text, squeeze(actual)) : squeeze(actual), LONG_TEXT);
    const difference = () =>
      contains || typeof text !== "string" ? "" : pointOut(squeeze(text), squeeze(actual), matcher.ignoreCase);
    return {
      holds: wordingTest(text, matcher)(actual),
      expected: `${verb} ${showPattern(text)}`,
      received,
      difference,
    };
  }
  const elements = locate(steps);
  const tests = text.map((pattern) => wordingTest(pattern, matcher));
  let matched = 0;
  for (const element of elements) if (tests[matched]?.(textOf(element))) matched++;
  return {
    holds: matched === tests.length && (contains || elements.length === tests.length),
    expected: `${verb} [${text.map(showPattern).join(", ")}]`,
    received: () => `[${listSome(elements, 20, (element) => quote(squeeze(textOf(element))))}]`,
    missing: elements.length === 0,
    difference: () =>
      contains
        ? ""
        : pointOutInList(
            text,
            elements.map((one) => squeeze(textOf(one))),
            matcher,
          ),
  };
}

/** @param {string} what @param {Pattern} wanted @param {string | null} actual @returns {Finding} */
const compare = (what, wanted, actual) => ({
  holds: actual !== null && (typeof wanted === "string" ? actual === wanted : textTest(wanted)(actual)),
  expected: `have ${what} ${showPattern(wanted)}`,
  received: () => (actual === null ? "none" : quote(actual, LONG_TEXT)),
  difference: () => (actual === null ? "" : pointOut(wanted, actual)),
});

/** @param {Step[]} steps @param {State} state @returns {Finding} */
function testState(steps, state) {
  const element = state in WHEN_ABSENT ? atMostOne(steps) : exactlyOne(steps);
  const expected = `be ${state}`;
  if (!element) return { holds: WHEN_ABSENT[state] === true, expected, received: () => "no match", missing: true };
  const [test, opposite] = STATES[state];
  const holds = test(element);
  return { holds, expected, received: () => `${describe(element)}, ${holds ? state : opposite}` };
}

/** @param {Step[]} steps @param {Matcher} matcher @returns {Finding} */
function examine(steps, matcher) {
  switch (matcher.to) {
    case "be":
      return testState(steps, matcher.state);
    case "text":
      return testText(steps, matcher);
    case "count": {
      const all = locate(steps);
      const received = () => `${all.length}${all.length ? `: ${listSome(all, 6)}` : ""}`;
      return {
        holds: all.length === matcher.count,
        expected: `match ${matcher.count}`,
        received,
        missing: !all.length,
      };
    }
    case "url": {
      const whole = typeof matcher.text === "string" ? URL.parse(matcher.text, `${location.origin}/`)?.href : undefined;
      return compare("the URL", whole ?? matcher.text, location.href);
    }
    case "title":
      return compare("the title", matcher.text, squeeze(document.title));
    case "value":
      return compare("the value", matcher.text, valueIn(exactlyOne(steps)));
    case "name":
      return compare("the name", matcher.text, nameOf(exactlyOne(steps)));
    case "class":
      return compare("the class", matcher.text, exactlyOne(steps).getAttribute("class") ?? "");
    case "containClass": {
      const { classList } = exactlyOne(steps);
      const holds = matcher.text
        .trim()
        .split(/\s+/)
        .every((name) => classList.contains(name));
      return { ...compare("among its classes", matcher.text, classList.value), holds, difference: undefined };
    }
    case "css":
      return compare(matcher.name, matcher.text, real.styleOf(exactlyOne(steps)).getPropertyValue(matcher.name));
    case "attribute": {
      const actual = exactlyOne(steps).getAttribute(matcher.name);
      const finding = compare(`the attribute ${matcher.name}`, matcher.text ?? "", actual);
      if (matcher.text !== undefined) return finding;
      return { ...finding, holds: actual !== null, expected: `have the attribute ${matcher.name}` };
    }
  }
}

/**
 * Tests once.
 * @param {Step[]} steps Empty for the page.
 * @param {Matcher} matcher
 * @param {boolean} negated
 * @returns {string} What matched.
 */
export function assertOnce(steps, matcher, negated) {
  const { holds, expected, received, missing, difference } = examine(steps, matcher);
  const subject = steps.length ? showLocator(steps) : "the page";
  if (holds !== negated) return `${subject}: ${received()}`;
  const wanted = `${negated ? "not " : ""}to ${expected}`;
  if (missing) throw new Fault("noMatch", () => `expected ${wanted}, but ${explainNoMatch(steps)}`);
  throw new Fault("mismatch", () => {
    const place = !negated && difference?.();
    return `expected ${subject} ${wanted}, received ${received()}${place ? `; first difference at ${place}` : ""}`;
  });
}
