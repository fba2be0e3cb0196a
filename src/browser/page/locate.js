// Finds the elements that a locator stands for.

import {
  findUp,
  holdsText,
  inDocumentOrder,
  isClippedAway,
  isVisible,
  parentOf,
  queryDeep,
  squeeze,
  textOf,
  textTest,
} from "./dom.js";
import { Fault } from "./natives.js";
import { labelledBy, labelsOf, nameOf } from "./names.js";
import { real } from "./natives.js";
import {
  ariaFlag,
  candidatesFor,
  checkedState,
  isAriaHidden,
  isAriaRole,
  isDisabled,
  isSelected,
  levelOf,
  roleOf,
} from "./roles.js";
import { queryCss, stepsOfSelector } from "./selector.js";

/** @import { Scope } from "./dom.js" */
/** @import { FilterStep, Pattern, RoleStep, Step } from "./protocol" */

/** @param {Scope} scope @param {RoleStep} step */
function byRole(scope, step) {
  const role = step.role === "image" ? "img" : step.role;
  // A misspelt role matches nothing, which would pass for proof that something is gone.
  if (!isAriaRole(role) && !queryDeep(document, "[role]").some((element) => roleOf(element) === role)) {
    throw new Fault("usage", `${JSON.stringify(role)} is not an ARIA role; for a tag, use locator(css)`);
  }
  const named = step.name === undefined ? undefined : textTest(step.name, step.exact);
  /** @type {[unknown, (element: Element) => unknown][]} */
  const states = [
    [step.checked, checkedState],
    [step.disabled, isDisabled],
    [step.selected, isSelected],
    [step.level, levelOf],
    [step.expanded, (element) => ariaFlag(element, "expanded")],
    [step.pressed, (element) => ariaFlag(element, "pressed") ?? false],
  ];
  return queryDeep(scope, candidatesFor(role)).filter(
    (element) =>
      roleOf(element) === role &&
      states.every(([wanted, read]) => wanted === undefined || read(element) === wanted) &&
      (step.includeHidden || !isAriaHidden(element)) &&
      (!named || named(nameOf(element, step.includeHidden))),
  );
}

/** @param {Element} element */
const isEditor = (element) => /^(|true|plaintext-only)$/.test(element.getAttribute("contenteditable") ?? "false");

/** The smallest elements that hold the text. @param {Scope} scope @param {Pattern} pattern @param {boolean} [exact] */
function byText(scope, pattern, exact) {
  const matches = textTest(pattern, exact);
  const mayHold = typeof pattern === "string" ? textTest(pattern) : () => true;
  const known = new Map();
  /** @type {Element[]} */
  const found = [];
  /** @param {Element} element @returns {boolean} Whether it or something in it matches. */
  const search = (element) => {
    if (!holdsText(element) || isEditor(element)) return false;
    const text = textOf(element, known, isEditor);
    if (!mayHold(text)) return false;
    const inner = [...element.children, ...(element.shadowRoot?.children ?? [])].filter(search);
    if (inner.length) return true;
    if (!matches(text)) return false;
    if (!findUp(element, isClippedAway)) found.push(element);
    return true;
  };
  search(scope instanceof Element ? scope : document.documentElement);
  return found;
}

/** @param {Scope} scope @param {Pattern} pattern @param {boolean} [exact] */
function byLabel(scope, pattern, exact) {
  const matches = textTest(pattern, exact);
  const labelable = "[aria-label], [aria-labelledby], input, select, textarea, button, meter, output, progress";
  return queryDeep(scope, labelable).filter((element) => {
    const [references, label] = [labelledBy(element), element.getAttribute("aria-label")];
    if (!references.length && label?.trim()) return matches(label);
    return (references.length ? references : labelsOf(element)).some((one) => matches(textOf(one)));
  });
}

/** The open list's option with this label or value. @param {Scope} scope @param {string} text */
function byChoice(scope, text) {
  const options = queryDeep(scope, "[role=option], [role=menuitemradio]").filter(isVisible);
  /** @type {((option: Element) => boolean)[]} */
  const tests = [
    (option) => nameOf(option) === squeeze(text),
    (option) => [option.getAttribute("data-value"), option.getAttribute("value"), reactValue(option)].includes(text),
    (option) => nameOf(option).toLowerCase() === squeeze(text).toLowerCase(),
  ];
  return tests.map((test) => options.filter(test)).find((found) => found.length) ?? [];
}

/** What React keeps on an element under a key that starts with `prefix`. @param {Element} element @param {string} prefix */
export function reactData(element, prefix) {
  const key = Object.keys(element).find((name) => name.startsWith(prefix));
  return key && Reflect.get(element, key);
}

/** Radix leaves an option's value out of the document. It is a property of a component just above. @param {Element} option */
function reactValue(option) {
  let fiber = reactData(option, "__reactFiber$");
  for (let depth = 0; fiber && depth < 12; depth++, fiber = fiber.return) {
    if (typeof fiber.memoizedProps?.value === "string") return fiber.memoizedProps.value;
  }
  return null;
}

/** What makes two siblings items of one list. @param {Element} element */
export const likeness = (element) => `${element.localName}.${element.classList[0] ?? ""}`;

/** Whether it is drawn as a box of its own. @param {Element} element */
export function isFramed(element) {
  const style = real.styleOf(element);
  const bordered = style.borderTopWidth !== "0px" || style.borderBottomWidth !== "0px";
  return bordered || style.boxShadow !== "none" || style.backgroundColor !== "rgba(0, 0, 0, 0)";
}

/** The card, row or list item around an element. @param {Element} element */
function itemAround(element) {
  const ownText = squeeze(textOf(element));
  /** @type {Element | null} */
  let repeated = null;
  for (let at = parentOf(element); at && !at.matches("body, main"); at = parentOf(at)) {
    if (/^(listitem|row|article|option|treeitem)$/.test(roleOf(at)) || at.matches("[draggable=true]")) return at;
    const holdsMore =
      squeeze(textOf(at)) !== ownText || at.querySelectorAll("button, input, select, a, img").length > 1;
    if (!holdsMore || at.matches("td, th, button:not(:has(h1, h2, h3, h4))")) continue;
    if (at.localName === "button") return at;
    const namedItem = [...at.classList].some(
      (name) => /(^|[-_])(card|row|item|tile)$/i.test(name) && name !== "flex-row",
    );
    if (namedItem || (isFramed(at) && !at.closest("tr"))) return at;
    const kind = likeness(at);
    const twins = [at.previousElementSibling, at.nextElementSibling].filter(
      (other) => other && likeness(other) === kind,
    );
    if (twins.some((twin) => twin?.childElementCount === at?.childElementCount)) repeated ??= at;
  }
  return repeated ?? parentOf(element);
}

/** @param {FilterStep} step @returns {(element: Element) => boolean} */
function filterTest({ hasText, hasNotText, has, hasNot, visible }) {
  const [wanted, unwanted] = [hasText, hasNotText].map((text) => (text === undefined ? undefined : textTest(text)));
  const known = new Map();
  return (element) =>
    (!wanted || wanted(textOf(element, known))) &&
    !unwanted?.(textOf(element, known)) &&
    (!has || locate(has, element).length > 0) &&
    (!hasNot || locate(hasNot, element).length === 0) &&
    (visible === undefined || isVisible(element) === visible);
}

/** @param {Scope[]} scopes @param {Step} step @param {Scope} root @returns {Element[]} */
function follow(scopes, step, root) {
  const elements = scopes.filter((scope) => scope instanceof Element);
  const within = (/** @type {(scope: Scope) => Element[]} */ find) => [...new Set(scopes.flatMap(find))];
  switch (step.by) {
    case "css":
      return within((scope) => queryCss(scope, step.css));
    case "role":
      return within((scope) => byRole(scope, step));
    case "text":
      return within((scope) => byText(scope, step.text, step.exact));
    case "label":
      return within((scope) => byLabel(scope, step.text, step.exact));
    case "choice":
      return within((scope) => byChoice(scope, step.text));
    case "attribute": {
      const matches = textTest(step.text, step.exact);
      const all = within((scope) => queryDeep(scope, `[${step.name}]`));
      return all.filter((element) => matches(element.getAttribute(step.name) ?? ""));
    }
    case "nth":
      return elements.slice(step.index, step.index + 1 || undefined);
    case "filter":
      return elements.filter(filterTest(step));
    case "closest": {
      const wanted = step.css === undefined ? undefined : new Set(queryCss(document, step.css));
      const around = elements.map((from) => (wanted ? findUp(from, (at) => wanted.has(at)) : itemAround(from)));
      return [...new Set(around.filter((element) => element !== null))];
    }
    case "or":
      return inDocumentOrder([...elements, ...locate(step.other, root)]);
    case "and": {
      const others = new Set(locate(step.other, root));
      return elements.filter((element) => others.has(element));
    }
  }
}

/** @param {Step[]} steps @param {Scope} [root] @returns {Element[]} */
export function locate(steps, root = document) {
  if (!document.documentElement) return [];
  let found = [root];
  for (const step of steps.flatMap((one) => (one.by === "css" ? stepsOfSelector(one.css) : one))) {
    found = follow(found, step, root);
  }
  return found.map((scope) => (scope instanceof Element ? scope : document.documentElement));
}
