// What a rendered element gives away about where it was written.

import { squeeze } from "./dom.js";

/** @import { Clues } from "./protocol" */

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

/** @param {Element} element @returns {Clues} */
export function cluesOf(element) {
  const root = /** @type {Document} */ (element.isConnected ? element.getRootNode() : document);
  const matching = [...root.styleSheets, ...root.adoptedStyleSheets].flatMap((sheet) => sheetSelectors(element, sheet));
  const others = [...element.attributes].filter(
    ({ name, value }) => !/^(id|class|style)$/.test(name) && value.length < 200,
  );
  return {
    tag: element.localName,
    id: element.getAttribute("id") ?? "",
    classes: [...element.classList],
    attributes: others.map(({ name, value }) => [name, value]),
    text: squeeze(element.textContent).slice(0, 200),
    // A reset matches everything, and says nothing about this element.
    selectors: matching.filter((selector) => !selector.startsWith("*")).reverse(),
  };
}
