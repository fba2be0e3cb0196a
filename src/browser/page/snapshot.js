// A short outline of the page: roles, names and states, with cards grouped and long lists folded.

import {
  isClippedAway,
  isCollapsed,
  isShown,
  isFocused,
  NEVER_SHOWN,
  quote,
  renderedChildren,
  shorten,
  shownText,
  squeeze,
} from "./dom.js";
import { isFramed, likeness, reactData } from "./locate.js";
import { handleOf, labelledBy, nameOf } from "./names.js";
import { real } from "./natives.js";
import { ariaFlag, CONTROL_ROLES, checkedState, isSelected, levelOf, roleOf, wordSet } from "./roles.js";

/**
 * @typedef {object} Part A line of the outline.
 * @property {string} head
 * @property {Part[]} [parts]
 * @property {string} [text] Set for plain text, which joins the text beside it when both are inline.
 * @property {boolean} [inline]
 */
/** @typedef {{ fold: number, room: number }} Budget How many like siblings to show, and the characters left. */

const SILENT_ROLES = wordSet(
  "presentation paragraph rowgroup strong emphasis code time mark term definition caption generic separator " +
    "deletion insertion blockquote figure",
);
const CELL_ROLES = wordSet("cell gridcell columnheader rowheader");
const LINE_WIDTH = 160;

/** @param {Element} element */
function statesOf(element) {
  const [checked, expanded] = [checkedState(element), ariaFlag(element, "expanded")];
  const states = [
    checked && (checked === true ? "checked" : "mixed"),
    ariaFlag(element, "pressed") && "pressed",
    isSelected(element) && "selected",
    expanded !== undefined && (expanded ? "expanded" : "collapsed"),
    (element.getAttribute("aria-current") ?? "false") !== "false" && "current",
    element.matches(":disabled, [aria-disabled=true]") && "disabled",
    element.matches(":user-invalid, [aria-invalid=true]") && "invalid",
    element.matches("[draggable=true]") && "draggable",
    isFocused(element) && element !== document.body && "focused",
  ].filter(Boolean);
  return states.length ? ` [${states.join(", ")}]` : "";
}

/** What a control holds or leads to. @param {Element} element @param {string} role @param {string} name */
function detailOf(element, role, name) {
  if (element instanceof HTMLSelectElement) {
    const labels = [...element.options].slice(0, 12).map((option) => shorten(option.label, 30));
    const chosen = [...element.selectedOptions].map((option) => quote(option.label)).join(", ");
    return ` = ${chosen} (${labels.join(" | ")}${element.length > 12 ? ` | … ${element.length - 12} more` : ""})`;
  }
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    if (/^(button|checkbox|radio|switch)$/.test(role)) return element.type === "file" ? " type=file" : "";
    const type = /^(text|textarea|search|number|range)$/.test(element.type) ? "" : ` type=${element.type}`;
    const hint =
      element.placeholder && element.placeholder !== name ? ` placeholder=${quote(element.placeholder, 40)}` : "";
    const invalid = element.matches(":user-invalid") ? ` (${element.validationMessage})` : "";
    return `${type}${element.value ? ` = ${quote(element.value)}` : hint}${invalid}`;
  }
  if (role === "link") return ` → ${shorten(element.getAttribute("href") ?? "", 60)}`;
  if (role === "combobox") return ` = ${quote(squeeze(element.textContent ?? ""))}`;
  const value =
    element.getAttribute("aria-valuenow") ?? (element.matches("progress, meter") && element.getAttribute("value"));
  return value ? ` = ${value}` : "";
}

/** @param {Element} element @param {string} role @returns {Part} */
function controlPart(element, role) {
  const name = nameOf(element);
  const label = name ? quote(name, 100) : `(${handleOf(element)})`;
  const level = role === "heading" ? ` h${levelOf(element) || 2}` : "";
  return { head: `${role} ${label}${level}${detailOf(element, role, name)}${statesOf(element)}` };
}

/** Whether a plain box answers clicks. @param {Element} element @param {CSSStyleDeclaration} style */
function isClickable(element, style) {
  if (element.localName === "label" || element === document.body) return false;
  if (/** @type {HTMLElement} */ (element).onclick && !reactData(element, "__reactContainer$")) return true;
  const parent = element.parentElement;
  return style.cursor === "pointer" && (!parent || real.styleOf(parent).cursor !== "pointer");
}

/** Elements that are shown as one line whatever they hold. @param {Element} element @param {string} role @returns {Part[] | undefined} */
function leafParts(element, role) {
  if (element.matches("canvas, video, audio")) {
    const { width, height } = element.getBoundingClientRect();
    const label = element.getAttribute("aria-label");
    const what = `${element.localName}${label ? ` ${quote(label)}` : ""}`;
    return [{ head: `${what} (${handleOf(element)}) ${Math.round(width)}×${Math.round(height)}` }];
  }
  if (role === "img" && !element.querySelector("text, [role]"))
    return nameOf(element) ? [controlPart(element, role)] : [];
  if (element.matches("[contenteditable]:not([contenteditable=false])")) {
    const text = quote(squeeze(shownText(element)), 300);
    return [{ head: `editable (${handleOf(element)}) = ${text}${statesOf(element)}` }];
  }
  const isLeaf =
    CONTROL_ROLES.has(role) || /^(heading|progressbar|meter)$/.test(role) || element.localName === "summary";
  const holdsMore = element.querySelector("a[href], button, input, h1, h2, h3, h4, [role=option], [role=treeitem]");
  return isLeaf && !holdsMore ? [controlPart(element, role || "summary")] : undefined;
}

/** Joins runs of inline text, and drops text that only repeats the name of the control beside it. @param {Part[]} parts */
function joinText(parts) {
  /** @type {Part[]} */
  const joined = [];
  for (const part of parts) {
    const last = joined.at(-1);
    if (part.inline && last?.inline) last.text = `${last.text}${part.text}`;
    else joined.push(part);
  }
  /** @type {(index: number, step: number) => Part | undefined} */
  const beside = (index, step) => joined[index + step * (joined[index + step]?.text?.trim() === "" ? 2 : 1)];
  return joined.filter((part, index) => {
    if (part.text === undefined) return true;
    const text = squeeze(part.text);
    part.head = quote(text, 240);
    const names = (/** @type {Part | undefined} */ other) =>
      other && other.text === undefined && !other.parts && other.head.includes(` ${part.head}`);
    return (text || part.inline) && !(text && (names(beside(index, -1)) || names(beside(index, 1))));
  });
}

/** @param {Element} element @param {Budget} budget */
function innerParts(element, budget) {
  /** @type {Part[]} */
  const parts = [];
  const nodes = [...renderedChildren(element)];
  const kinds = Map.groupBy(nodes, (node) => (node instanceof Element ? likeness(node) : ""));
  /** @type {Map<string, number>} */
  const seen = new Map();
  for (const node of nodes) {
    if (budget.room < 0) break;
    if (node instanceof Text) {
      parts.push({ head: "", text: node.data, inline: true });
      budget.room -= Math.min(node.data.trim().length, 240);
    }
    if (!(node instanceof Element)) continue;
    const kind = likeness(node);
    const [place, total] = [seen.get(kind) ?? 0, kinds.get(kind)?.length ?? 1];
    seen.set(kind, place + 1);
    // The last one is shown too, since that is where a new item lands.
    if (total <= budget.fold + 2 || place < budget.fold || place === total - 1) {
      parts.push(...partsFor(node, budget, total > 1));
    } else if (place === budget.fold) {
      const hasText = node.textContent?.trim() || roleOf(node);
      const count = hasText ? `… ${total - budget.fold - 1} more` : `${total} ×`;
      parts.push({ head: `${count} ${roleOf(node) || handleOf(node)}` });
    }
  }
  return joinText(parts);
}

/** @param {Part[]} parts */
const withoutSpaces = (parts) =>
  parts.filter((part) => part.text?.trim() !== "").map((part) => ({ ...part, inline: false }));

/** @param {HTMLIFrameElement} frame @param {Budget} budget @returns {Part} */
function framePart(frame, budget) {
  const inner = frame.contentDocument && Reflect.get(frame.contentWindow ?? {}, "__harness")?.outline(budget);
  return { head: `iframe (${handleOf(frame)})`, parts: inner || undefined };
}

/** @param {Element} element @param {Budget} budget @param {boolean} repeated Whether it has like siblings. @returns {Part[]} */
export function partsFor(element, budget, repeated) {
  if (NEVER_SHOWN.has(element.localName) || element.getAttribute("aria-hidden") === "true") return [];
  const style = real.styleOf(element);
  if (style.display !== "contents" && !element.checkVisibility({ visibilityProperty: true })) return [];
  const clips = style.overflow !== "visible";
  if (clips && isCollapsed(element) && ![...element.querySelectorAll("*")].some(isShown)) return [];
  if (element instanceof HTMLIFrameElement) return [framePart(element, budget)];
  if (element instanceof HTMLDetailsElement && !element.open) {
    return [...element.querySelectorAll(":scope > summary")].map((summary) => controlPart(summary, "summary"));
  }
  const role = roleOf(element);
  const leaf = leafParts(element, role);
  if (leaf) {
    budget.room -= Math.min(leaf[0]?.head.length ?? 0, 20);
    return leaf;
  }
  if (isClippedAway(element) && !element.querySelector("input")) return [];
  const inner = innerParts(element, budget);
  const parts = withoutSpaces(inner);
  const states = statesOf(element);
  // A calendar's days are cells, and which is chosen matters.
  if (CELL_ROLES.has(role) && states && parts.length) return [{ head: oneLine({ head: "", parts }) + states }];
  if (CELL_ROLES.has(role)) return parts.length ? parts : [{ head: '""' }];
  const named = element.hasAttribute("aria-label") || labelledBy(element).length > 0;
  const name = named ? ` ${quote(nameOf(element))}` : "";
  if (role && !SILENT_ROLES.has(role)) {
    const head = `${role}${name}${role === "link" ? detailOf(element, role, "") : ""}${states}`;
    // Toast libraries keep an empty region on every page.
    return parts.length || (name && role !== "region") ? [{ head, parts }] : [];
  }
  if (states || isClickable(element, style)) {
    return [{ head: `${states ? "box" : "clickable"}${name} (${handleOf(element)})${states}`, parts }];
  }
  if (named) return [{ head: `box${name}`, parts }];
  if (repeated && parts.length > 1 && parts.length < 40) {
    if (isFramed(element)) return [{ head: "card", parts }];
    if (fitsOneLine(parts) && !style.display.startsWith("inline")) return [{ head: "", parts }];
  }
  return style.display === "inline" || style.display === "contents" ? inner : parts;
}

/** @param {Part} part @returns {string} */
const oneLine = ({ head, parts }) =>
  parts?.length ? `${head && `${head}: `}${foldRuns(parts).map(oneLine).join(", ")}` : head;

/** @param {Part[]} parts @returns {boolean} */
const fitsOneLine = (parts) =>
  parts.every((part) => !part.parts?.length || (!part.head && fitsOneLine(part.parts))) &&
  oneLine({ head: "", parts }).length <= LINE_WIDTH;

/** Says a run of short lines of one role once, as for the days of a calendar. @param {Part[]} parts */
function foldRuns(parts) {
  const roleIn = (/** @type {Part} */ part) =>
    part.parts?.length ? undefined : /^(\w+) (".{1,12}"|\(.*\))( \[.*\])?$/.exec(part.head)?.[1];
  /** @type {Part[]} */
  const folded = [];
  for (let start = 0, end = 1; start < parts.length; start = end++) {
    const role = roleIn(parts[start]);
    while (role && end < parts.length && roleIn(parts[end]) === role) end++;
    const run = parts.slice(start, end);
    if (!role || run.length < 5) folded.push(...run);
    else {
      const names = run.map((part) => part.head.slice(role.length + 1));
      folded.push({ head: `${run.length} × ${role} ${new Set(names).size === 1 ? names[0] : names.join(" ")}` });
    }
  }
  return folded;
}

/** Puts short texts that follow one another on one line. @param {Part[]} parts */
function packTexts(parts) {
  /** @type {Part[]} */
  const packed = [];
  for (const part of parts) {
    const last = packed.at(-1);
    const head = `${last?.head}, ${part.head}`;
    const joins = last?.text !== undefined && part.text !== undefined && head.length <= LINE_WIDTH;
    if (joins) packed[packed.length - 1] = { ...last, head };
    else packed.push(part);
  }
  return packed;
}

/** @param {Part[]} parts @param {string} indent @returns {string[]} */
const linesOf = (parts, indent) =>
  packTexts(foldRuns(parts)).flatMap((part) => {
    if (!part.parts?.length || fitsOneLine(part.parts)) return indent + oneLine(part);
    return part.head ? [indent + part.head, ...linesOf(part.parts, `${indent}  `)] : linesOf(part.parts, indent);
  });

/** @param {Element} root @param {number} limit In bytes. */
export function snapshot(root, limit) {
  const encoder = new TextEncoder();
  let text = "";
  for (const fold of [Math.ceil(limit / 200), 12, 4]) {
    const budget = { fold, room: limit };
    text = linesOf(withoutSpaces(joinText(partsFor(root, budget, false))), "").join("\n");
    if (budget.room >= 0 && encoder.encode(text).length <= limit) return text || "(nothing is shown)";
  }
  const note = "\n… the rest is left out; call snapshot() on a locator to see a part";
  const { read } = encoder.encodeInto(text, new Uint8Array(limit - note.length - 2));
  const lineEnd = text.lastIndexOf("\n", read);
  return text.slice(0, lineEnd > 0 ? lineEnd : read) + note;
}
