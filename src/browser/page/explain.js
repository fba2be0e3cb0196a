// Says why a locator did not give one element, with what the caller needs to mend it.

import { findUp, isVisible, queryDeep, quote, shownText, showPattern, squeeze, textOf, textTest } from "./dom.js";
import { locate } from "./locate.js";
import { describe } from "./names.js";
import { Fault } from "./natives.js";
import { CONTROL_ROLES, isAriaHidden, roleOf } from "./roles.js";

/** @import { Step } from "./protocol" */

/** @type {Record<string, string>} */
const FINDER_OF = {
  placeholder: "getByPlaceholder",
  "data-testid": "getByTestId",
  alt: "getByAltText",
  title: "getByTitle",
};

/** @param {object} options */
function showOptions(options) {
  const shown = Object.entries(options).map(([key, value]) => {
    if (Array.isArray(value)) return `${key}: ${showLocator(value)}`;
    return `${key}: ${typeof value === "string" || typeof value === "object" ? showPattern(value) : value}`;
  });
  return shown.length ? `{ ${shown.join(", ")} }` : "";
}

/** @param {Step} step @returns {string} */
function showStep(step) {
  switch (step.by) {
    case "css":
      return `locator(${quote(step.css, 200)})`;
    case "role": {
      const { by: _, role, ...options } = step;
      return `getByRole(${[quote(role), showOptions(options)].filter(Boolean).join(", ")})`;
    }
    case "text":
    case "label":
      return `getBy${step.by === "text" ? "Text" : "Label"}(${showPattern(step.text)}${step.exact ? ", { exact: true }" : ""})`;
    case "attribute":
      return `${FINDER_OF[step.name]}(${showPattern(step.text)})`;
    case "choice":
      return `the option ${quote(step.text)}`;
    case "nth":
      return step.index === 0 ? "first()" : step.index === -1 ? "last()" : `nth(${step.index})`;
    case "closest":
      return `closest(${step.css ? quote(step.css) : ""})`;
    case "filter": {
      const { by: _, ...options } = step;
      return `filter(${showOptions(options)})`;
    }
    default:
      return `${step.by}(${showLocator(step.other)})`;
  }
}

/** As it was written. @param {Step[]} steps */
export const showLocator = (steps) => steps.map(showStep).join(".");

/** @param {Element[]} elements @param {number} limit @param {(element: Element) => string} [show] */
export function listSome(elements, limit, show = describe) {
  const more = elements.length > limit ? `, and ${elements.length - limit} more` : "";
  return elements.slice(0, limit).map(show).join(", ") + more;
}

/** The controls that a user could reach. @param {Document | Element} scope */
export const controlsIn = (scope) =>
  queryDeep(scope, "a, button, input, select, textarea, summary, [role]").filter(
    (element) =>
      (CONTROL_ROLES.has(roleOf(element)) || element.localName === "summary") &&
      isVisible(element) &&
      !isAriaHidden(element),
  );

/** Lists controls, those that share the most with `wanted` first. @param {Element[]} controls @param {string} wanted */
function listControls(controls, wanted) {
  const words = wanted.toLowerCase().match(/[\p{L}\d]{3,}/gu) ?? [];
  const score = (/** @type {string} */ text) => words.filter((word) => text.toLowerCase().includes(word)).length;
  const groups = Map.groupBy(controls.slice(0, 300).map(describe), (text) => text);
  const ranked = [...groups].sort(([a], [b]) => score(b) - score(a));
  const shown = ranked.slice(0, 15).map(([text, all]) => (all.length > 1 ? `${text} ×${all.length}` : text));
  return shown.join(", ") + (ranked.length > 15 ? `, and ${ranked.length - 15} more` : "");
}

/** What nearly matched the step that found nothing. @param {Step[]} before @param {Step} step */
function nearMiss(before, step) {
  if (step.by === "role" && !step.includeHidden) {
    const hidden = locate([...before, { ...step, includeHidden: true }]);
    const dialog = queryDeep(document, "dialog[open], [role=dialog], [role=alertdialog], [role=menu], [role=listbox]");
    const open = dialog.find((one) => isVisible(one) && !isAriaHidden(one));
    if (hidden.length)
      return `${describe(hidden[0])} is there but hidden${open ? `, while ${describe(open)} is open` : ""}.`;
  }
  const text = step.by === "role" ? step.name : "text" in step ? step.text : undefined;
  if (text === undefined) return "";
  const matches = textTest(text);
  const field = queryDeep(document, "input, textarea, [contenteditable]").find((one) =>
    matches("value" in one ? String(one.value) : textOf(one)),
  );
  if (field && step.by === "text")
    return `That text is in the field ${describe(field)}, which getByText does not read.`;
  const holders = locate([{ by: "text", text }]).filter(isVisible);
  return holders.length ? `That text is in ${listSome(holders, 3)}.` : "";
}

/** @param {Step[]} steps */
export function explainNoMatch(steps) {
  const failed = steps.findIndex((_, index) => locate(steps.slice(0, index + 1)).length === 0);
  if (failed < 0) return `nothing matched ${showLocator(steps)} in time`;
  const [before, step] = [steps.slice(0, failed), steps[failed]];
  const scopes = failed > 0 ? locate(before) : [];
  const sentences = [`nothing matches ${showLocator(steps)}.`];
  if (failed > 0) sentences.push(`${showLocator(before)} matches ${scopes.length}: ${listSome(scopes, 5)}.`);
  sentences.push(nearMiss(before, step));
  const inside = scopes.slice(0, 20).flatMap(controlsIn);
  const all = inside.length ? inside : controlsIn(document);
  const controls = step.by === "choice" ? all.filter((one) => roleOf(one) === "option") : all;
  const wanted = Object.values(step).map((value) => (typeof value === "object" ? JSON.stringify(value) : value));
  if (controls.length) sentences.push(`Controls there: ${listControls(controls, wanted.slice(1).join(" "))}.`);
  if (!controls.length || step.by === "text") {
    const text = squeeze(shownText(scopes[0] ?? document.documentElement));
    sentences.push(text ? `The text there: ${quote(text, 300)}` : "The page shows no text.");
  }
  return sentences.filter(Boolean).join(" ");
}

/** An element with the nearest text that sets it apart. @param {Element} element */
function describeInContext(element) {
  const own = squeeze(textOf(element));
  const around = findUp(element, (at) => squeeze(textOf(at)) !== own);
  const context = around && around !== document.body ? squeeze(shownText(around)) : "";
  return `${describe(element)}${isVisible(element) ? "" : " (hidden)"}${context && ` in ${quote(context, 50)}`}`;
}

/** The only element that matches, if any does. @param {Step[]} steps @returns {Element | undefined} */
export function atMostOne(steps) {
  const found = locate(steps);
  if (found.length <= 1) return found[0];
  const explain = () => {
    const exact = new Set(found.map((element) => squeeze(textOf(element)))).size > 1 ? "{ exact: true }, " : "";
    return (
      `${showLocator(steps)} matches ${found.length} elements: ${listSome(found, 6, describeInContext)}. ` +
      `Narrow it with ${exact}filter() or closest(), or pick one with first() or nth()`
    );
  };
  throw new Fault("ambiguous", explain);
}

/** @param {Step[]} steps */
export function exactlyOne(steps) {
  const element = atMostOne(steps);
  if (!element) throw new Fault("noMatch", () => explainNoMatch(steps));
  return element;
}
