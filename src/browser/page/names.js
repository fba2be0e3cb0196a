// Accessible names, and the words by which an element is named in a message.

import { NEVER_SHOWN, quote, renderedChildren, shorten, squeeze, textOf } from "./dom.js";
import { real } from "./natives.js";
import { CONTROL_ROLES, hidesItself, roleOf, wordSet } from "./roles.js";

/** @typedef {{ seen: Set<Element>, withHidden: boolean, referenced: boolean }} Naming */

const NAMED_BY_CONTENT = wordSet(
  "button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox menuitemradio option radio row " +
    "rowheader switch tab tooltip treeitem",
);
/** @type {Record<string, string>} */
const CAPTION_OF = { fieldset: "legend", figure: "figcaption", table: "caption", svg: "title" };

/** The elements that `aria-labelledby` points at. @param {Element} element */
export function labelledBy(element) {
  const root = /** @type {Document} */ (element.getRootNode());
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  return ids.flatMap((id) => root.getElementById?.(id) ?? []);
}

/** @type {Map<Node, Map<Element | null, HTMLLabelElement[]>>} */
const labelsByRoot = new Map();

/** Its `<label>` elements. `element.labels` searches the whole document for each element. @param {Element} element */
export function labelsOf(element) {
  if (!("labels" in element)) return [];
  const root = /** @type {Document} */ (element.getRootNode());
  let labels = labelsByRoot.get(root);
  if (!labels) {
    labels = Map.groupBy(root.querySelectorAll("label"), (label) => label.control);
    labelsByRoot.set(root, labels);
    Promise.resolve().then(() => labelsByRoot.clear());
  }
  return labels.get(element) ?? [];
}

/** What a control says when it stands within another's label. @param {Element} element */
function embeddedValue(element) {
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map((option) => option.text).join(" ");
  const isField = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
  return isField && /textbox|searchbox|combobox|slider|spinbutton/.test(roleOf(element)) ? element.value : undefined;
}

/** The name that HTML gives it. @param {Element} element @param {Naming} naming @returns {string} */
function nativeName(element, naming) {
  if (element instanceof HTMLInputElement && /^(button|submit|reset)$/.test(element.type)) {
    return element.value || { submit: "Submit", reset: "Reset" }[element.type] || "";
  }
  const labels = labelsOf(element);
  if (labels.length) return labels.map((label) => nameWithin(label, referring(label, naming))).join(" ");
  if (element.matches("input[type=file]")) return "Choose File";
  if (element.matches("img, area, input[type=image]")) return element.getAttribute("alt") ?? "";
  if (element.matches("input, textarea"))
    return element.getAttribute("title") || element.getAttribute("placeholder") || "";
  const tag = CAPTION_OF[element.localName];
  const caption = tag && [...element.children].find((child) => child.localName === tag);
  return caption ? textOf(caption) : "";
}

/** A label that is hidden still names. @param {Element} label @param {Naming} naming @returns {Naming} */
const referring = (label, naming) => ({ ...naming, withHidden: naming.withHidden || hidesItself(label) });

/** @param {Element} element @param {string} pseudo */
function generatedText(element, pseudo) {
  const { content, display } = real.styleOf(element, pseudo);
  const text = /"((?:[^"\\]|\\.)*)"$/.exec(content)?.[1].replace(/\\(.)/g, "$1") ?? "";
  return display === "none" ? "" : display === "inline" ? text : text && ` ${text} `;
}

/** @param {Element} element @param {Naming} naming */
function contentName(element, naming) {
  let text = generatedText(element, "::before");
  for (const node of renderedChildren(element)) {
    if (node instanceof Text) text += node.data;
    if (!(node instanceof Element)) continue;
    const inner = nameWithin(node, naming);
    text += real.styleOf(node).display === "inline" && node.localName !== "br" ? inner : ` ${inner} `;
  }
  return text + generatedText(element, "::after");
}

/** @param {Element} element @param {Naming} naming @param {boolean} [nested] @returns {string} */
function nameWithin(element, naming, nested = true) {
  if (naming.seen.has(element) || NEVER_SHOWN.has(element.localName)) return "";
  if (nested && !naming.withHidden && hidesItself(element)) return "";
  const references = naming.referenced ? [] : labelledBy(element);
  const referred = references.map((label) => nameWithin(label, { ...referring(label, naming), referenced: true }));
  if (referred.join("").trim()) return referred.join(" ");
  naming.seen.add(element);
  const value = nested ? embeddedValue(element) : undefined;
  if (value !== undefined) return value;
  const given = element.getAttribute("aria-label")?.trim() || nativeName(element, naming);
  if (given.trim()) return given;
  const fromContent = nested || element.localName === "summary" || NAMED_BY_CONTENT.has(roleOf(element));
  const content = fromContent ? contentName(element, naming) : "";
  return content.trim() ? content : (element.getAttribute("title") ?? content);
}

/** @param {Element} element */
export const nameOf = (element, withHidden = false) =>
  squeeze(nameWithin(element, { seen: new Set(), withHidden, referenced: false }, false));

/** A selector that tells an element with no name from its neighbours: by test id, id, icon or class. @param {Element} element */
export function handleOf(element) {
  const testId = element.getAttribute("data-testid");
  if (testId) return `[data-testid=${quote(testId)}]`;
  const id = element.getAttribute("id");
  if (id && /^[a-z][\w-]*$/i.test(id) && !id.startsWith("radix-")) return `#${id}`;
  const icons = [...(element.querySelector("svg[class], i[class]")?.classList ?? [])];
  const icon = icons.findLast((name) => /^(lucide|fa|bi|icon|feather|ri|mdi|ph|tabler-icon)-[\w-]+$/.test(name));
  if (icon && !element.textContent?.trim()) {
    // Without `>`, it would also match each ancestor of the same kind.
    const isNested = element.parentElement?.closest(element.localName) && element.querySelector(`:scope > .${icon}`);
    return `${element.localName}:has(${isNested ? "> " : ""}.${icon})`;
  }
  const field = element.getAttribute("name");
  if (field) return `${element.localName}[name=${quote(field)}]`;
  const classes = [...element.classList].filter((name) => /^[a-z][\w-]*$/i.test(name));
  return [element.localName, ...classes.slice(0, 2)].join(".");
}

/** As a person would name it: `button "Save"`, or `<div class="backdrop">` and its text. @param {Element} element */
export function describe(element) {
  const role = roleOf(element);
  const name = role && role !== "row" ? nameOf(element, hidesItself(element)) : "";
  if (name) return `${role} ${quote(name, 60)}`;
  if (CONTROL_ROLES.has(role)) return `${role} (${handleOf(element)})`;
  const attributes = ["id", "class"].flatMap((key) => {
    const value = element.getAttribute(key);
    return value ? ` ${key}="${shorten(value, 60)}"` : [];
  });
  const text = squeeze(textOf(element).slice(0, 400));
  return `<${element.localName}${attributes.join("")}>${text && ` ${quote(text, 60)}`}`;
}
