// ARIA roles and states.
//
// Chromium can compute these too, but only by building its accessibility tree, which takes seconds on a long table.

import { findUp, parentOf } from "./dom.js";
import { real } from "./natives.js";

/** @param {string} list */
export const wordSet = (list) => new Set(list.split(" "));

/** @type {Record<string, string>} */
const ROLE_OF_TAG = {
  article: "article",
  aside: "complementary",
  blockquote: "blockquote",
  button: "button",
  caption: "caption",
  code: "code",
  datalist: "listbox",
  dd: "definition",
  del: "deletion",
  details: "group",
  dfn: "term",
  dialog: "dialog",
  dt: "term",
  em: "emphasis",
  fieldset: "group",
  figure: "figure",
  hr: "separator",
  ins: "insertion",
  li: "listitem",
  main: "main",
  mark: "mark",
  math: "math",
  menu: "list",
  meter: "meter",
  nav: "navigation",
  ol: "list",
  optgroup: "group",
  option: "option",
  output: "status",
  p: "paragraph",
  progress: "progressbar",
  search: "search",
  strong: "strong",
  svg: "img",
  table: "table",
  tbody: "rowgroup",
  textarea: "textbox",
  tfoot: "rowgroup",
  thead: "rowgroup",
  time: "time",
  tr: "row",
  ul: "list",
};

/** @type {Record<string, string>} */
const ROLE_OF_INPUT = {
  button: "button",
  checkbox: "checkbox",
  file: "button",
  hidden: "",
  image: "button",
  number: "spinbutton",
  radio: "radio",
  range: "slider",
  reset: "button",
  search: "searchbox",
  submit: "button",
};

/** The roles of ARIA that no tag has by itself, and that are no control. */
const OTHER_ROLES = wordSet(
  "alert alertdialog application directory document feed generic grid log marquee menu menubar none note radiogroup " +
    "scrollbar subscript superscript tablist tabpanel timer toolbar tooltip tree treegrid",
);

export const CONTROL_ROLES = wordSet(
  "button link checkbox radio switch textbox searchbox combobox listbox slider spinbutton tab option menuitem " +
    "menuitemcheckbox menuitemradio treeitem",
);

/** @param {Element} element */
const isLabelled = (element) => element.hasAttribute("aria-label") || element.hasAttribute("aria-labelledby");

/** @param {Element} cell */
function headerRole(cell) {
  const scope = cell.getAttribute("scope");
  if (scope) return scope.startsWith("row") ? "rowheader" : "columnheader";
  const beside = [cell.previousElementSibling, cell.nextElementSibling];
  return beside.some((other) => other?.localName === "td" && other.textContent?.trim()) ? "rowheader" : "columnheader";
}

/** @param {Element} element */
function implicitRole(element) {
  const tag = element.localName;
  if (element instanceof HTMLInputElement)
    return element.list ? "combobox" : (ROLE_OF_INPUT[element.type] ?? "textbox");
  if (element instanceof HTMLSelectElement) return element.multiple || element.size > 1 ? "listbox" : "combobox";
  switch (tag) {
    case "a":
    case "area":
      return element.hasAttribute("href") ? "link" : "";
    case "img":
      return element.getAttribute("alt") === "" && !isLabelled(element) ? "presentation" : "img";
    case "form":
      return isLabelled(element) ? "form" : "";
    case "section":
      return isLabelled(element) ? "region" : "";
    case "header":
    case "footer":
      if (element.parentElement?.closest("article, aside, main, nav, section")) return "";
      return tag === "header" ? "banner" : "contentinfo";
    case "td":
      return /grid$/.test(element.closest("table")?.getAttribute("role") ?? "") ? "gridcell" : "cell";
    case "th":
      return headerRole(element);
    default:
      return /^h[1-6]$/.test(tag) ? "heading" : Object.hasOwn(ROLE_OF_TAG, tag) ? ROLE_OF_TAG[tag] : "";
  }
}

/** The role, or "" for a plain box. @param {Element} element */
export function roleOf(element) {
  const explicit = element.getAttribute("role")?.trim().split(/\s+/)[0];
  if (!explicit) return implicitRole(element);
  if (explicit !== "none" && explicit !== "presentation") return explicit === "image" ? "img" : explicit;
  // What can be focused keeps its role.
  return element.matches("button, a[href], input, select, textarea") ? implicitRole(element) : "presentation";
}

/** @type {Record<string, string>} */
const TAGS_BY_CONTEXT = {
  link: "a, area",
  img: "img",
  presentation: "img",
  form: "form",
  region: "section",
  banner: "header",
  contentinfo: "footer",
  cell: "td",
  gridcell: "td",
  rowheader: "th",
  columnheader: "th",
  heading: "h1, h2, h3, h4, h5, h6",
};

/** @param {string} role */
export const isAriaRole = (role) =>
  CONTROL_ROLES.has(role) ||
  OTHER_ROLES.has(role) ||
  Object.hasOwn(TAGS_BY_CONTEXT, role) ||
  Object.values(ROLE_OF_TAG).includes(role);

/** A selector for every element that might have the role. @param {string} role */
export function candidatesFor(role) {
  const tags = Object.keys(ROLE_OF_TAG).filter((tag) => ROLE_OF_TAG[tag] === role);
  return ["[role]", "input", "select", ...tags, TAGS_BY_CONTEXT[role]].filter(Boolean).join(", ");
}

/** Whether this element, apart from its ancestors' ARIA, is kept from assistive technology. @param {Element} element @returns {boolean} */
export function hidesItself(element) {
  if (element.getAttribute("aria-hidden") === "true") return true;
  if (element.checkVisibility({ visibilityProperty: true })) return false;
  const { display, visibility } = real.styleOf(element);
  const boxless = display === "contents" || (display !== "none" && element.matches("option, optgroup"));
  const parent = parentOf(element);
  return !boxless || visibility !== "visible" || (parent !== null && hidesItself(parent));
}

/** @param {Element} element */
export const isAriaHidden = (element) =>
  hidesItself(element) || findUp(element, (at) => at.getAttribute("aria-hidden") === "true") !== null;

/** @param {Element} element */
export function isDisabled(element) {
  if (element.matches(":disabled")) return true;
  const declared = findUp(element, (at) => at.hasAttribute("aria-disabled"));
  return declared?.getAttribute("aria-disabled") === "true";
}

/** @param {Element} element @param {string} name @returns {boolean | "mixed" | undefined} */
export function ariaFlag(element, name) {
  const value = element.getAttribute(`aria-${name}`);
  return value === null ? undefined : value === "mixed" ? value : value === "true";
}

/** Undefined for what cannot be checked. @param {Element} element */
export function checkedState(element) {
  if (element instanceof HTMLInputElement && /^(checkbox|radio)$/.test(element.type)) {
    return element.indeterminate ? "mixed" : element.checked;
  }
  return ariaFlag(element, "checked") ?? (/checkbox|radio$|switch/.test(roleOf(element)) ? false : undefined);
}

/** @param {Element} element */
export const isSelected = (element) =>
  element instanceof HTMLOptionElement ? element.selected : ariaFlag(element, "selected") === true;

/** @param {Element} element */
export const levelOf = (element) =>
  Number(/^h([1-6])$/.exec(element.localName)?.[1] ?? element.getAttribute("aria-level") ?? 0);
