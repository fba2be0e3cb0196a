// What a rendered element gives away about where it was written.

import { parentOf, shorten, squeeze } from "./dom.js";
import { reactData } from "./locate.js";

/** @import { Clues } from "./protocol" */

/** @param {Element} element */
const tagOf = (element) => ({
  tag: element.localName,
  attributes: Object.fromEntries([...element.attributes].map(({ name, value }) => [name, shorten(value, 1000)])),
});

/** The selectors of the rules in force that match. @param {Element} element @param {CSSRuleList} rules @returns {string[]} */
const matchingSelectors = (element, rules) =>
  [...rules].flatMap((rule) => {
    if (rule instanceof CSSStyleRule) return element.matches(rule.selectorText) ? [rule.selectorText] : [];
    if (rule instanceof CSSMediaRule && !matchMedia(rule.conditionText).matches) return [];
    if (rule instanceof CSSImportRule) return rule.styleSheet ? sheetSelectors(element, rule.styleSheet) : [];
    return rule instanceof CSSGroupingRule ? matchingSelectors(element, rule.cssRules) : [];
  });

/** @param {Element} element @param {CSSStyleSheet} sheet */
function sheetSelectors(element, sheet) {
  try {
    return matchingSelectors(element, sheet.cssRules);
  } catch {
    // A sheet from another origin cannot be read, and is not the app's source.
    return [];
  }
}

/** The React components around it, nearest first. A minified build has no usable names. @param {Element} element */
function componentsAround(element) {
  const names = [];
  for (let fiber = reactData(element, "__reactFiber$"); fiber && names.length < 8; fiber = fiber.return) {
    const name = fiber.type?.displayName ?? fiber.type?.name;
    if (typeof name === "string" && name.length > 3) names.push(name);
  }
  return names;
}

/** @param {Element} element @returns {Clues} */
export function cluesOf(element) {
  const ancestors = [];
  for (let at = parentOf(element); at && ancestors.length < 4; at = parentOf(at)) ancestors.push(tagOf(at));
  const root = /** @type {Document} */ (element.getRootNode());
  const sheets = [...root.styleSheets, ...root.adoptedStyleSheets];
  return {
    ...tagOf(element),
    text: shorten(squeeze(element.textContent ?? ""), 200),
    ancestors,
    components: componentsAround(element),
    selectors: sheets.flatMap((sheet) => sheetSelectors(element, sheet)),
  };
}
