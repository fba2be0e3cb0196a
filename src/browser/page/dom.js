// The document as it is rendered: through shadow roots and slots, and with what can be seen.

import { Fault, real } from "./natives.js";

/** @import { Pattern } from "./protocol" */
/** @typedef {Document | Element | ShadowRoot} Scope */

export const NEVER_SHOWN = new Set(["script", "style", "noscript", "template", "head"]);

/** @param {Element} element @returns {Element | null} */
export const parentOf = (element) =>
  element.parentElement ?? (element.parentNode instanceof ShadowRoot ? element.parentNode.host : null);

/** The element itself or its nearest ancestor that passes. @param {Element | null} from @param {(element: Element) => unknown} test */
export function findUp(from, test) {
  let element = from;
  while (element && !test(element)) element = element.assignedSlot ?? parentOf(element);
  return element;
}

/** @param {Element} outer @param {Element | null} inner */
export const encloses = (outer, inner) => findUp(inner, (element) => element === outer) !== null;

/** The nodes that are rendered inside an element. @param {Element} element @returns {Iterable<Node>} */
export function renderedChildren(element) {
  if (element instanceof HTMLSlotElement && element.assignedNodes().length) return element.assignedNodes();
  return (element.shadowRoot ?? element).childNodes;
}

/** The open shadow roots within a scope, at any depth. @param {Scope} scope @returns {ShadowRoot[]} */
export function shadowRootsIn(scope) {
  const roots = [];
  const walker = document.createTreeWalker(scope, NodeFilter.SHOW_ELEMENT);
  for (let node = /** @type {Node | null} */ (scope); node; node = walker.nextNode()) {
    const root = /** @type {Element} */ (node).shadowRoot;
    if (root) roots.push(root, ...shadowRootsIn(root));
  }
  return roots;
}

/** `querySelectorAll` that also looks into shadow roots. @param {Scope} scope @param {string} css @returns {Element[]} */
export const queryDeep = (scope, css) =>
  [scope, ...shadowRootsIn(scope)].flatMap((at) => [...at.querySelectorAll(css)]);

/** Each once. What is in shadow roots comes last. @param {Element[]} elements */
export function inDocumentOrder(elements) {
  const distinct = new Set(elements);
  // The browser's order of nodes under different roots is arbitrary.
  if (new Set(elements.map((element) => element.getRootNode())).size > 1) {
    return queryDeep(document, "*").filter((element) => distinct.has(element));
  }
  return [...distinct].sort((a, b) => (a.compareDocumentPosition(b) & a.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));
}

/** @param {Node} node */
export function rangeOver(node) {
  const range = document.createRange();
  range.selectNodeContents(node);
  return range;
}

/** Whether it has a box with an area and is not hidden by style. Opacity does not count. @param {Node} node @returns {boolean} */
export function isVisible(node) {
  if (!(node instanceof Element)) return node instanceof Text && rangeOver(node).getBoundingClientRect().width > 0;
  if (!node.checkVisibility({ visibilityProperty: true })) {
    return real.styleOf(node).display === "contents" && [...renderedChildren(node)].some(isVisible);
  }
  const { width, height } = node.getBoundingClientRect();
  return width > 0 && height > 0;
}

/** The ancestor that lays it out, and so may clip it. @param {Element} element */
export function holderOf(element) {
  const { position } = real.styleOf(element);
  if (position === "fixed") return null;
  return position === "absolute" && element instanceof HTMLElement ? element.offsetParent : parentOf(element);
}

/** Whether it cuts off all that it lays out, as a closed accordion does. @param {Element} element */
export function isCollapsed(element) {
  const { display, overflowX, overflowY } = real.styleOf(element);
  const isShut =
    (overflowY !== "visible" && element.clientHeight === 0) || (overflowX !== "visible" && element.clientWidth === 0);
  return isShut && !["inline", "contents"].includes(display) && !element.matches("html, body, input, svg *");
}

/** Whether it is visible, and not inside something collapsed. @param {Element} element */
export function isShown(element) {
  for (let at = holderOf(element); at; at = holderOf(at)) if (isCollapsed(at)) return false;
  return isVisible(element);
}

/** Whether it is clipped away so that only screen readers get it. @param {Element} element */
export function isClippedAway(element) {
  const style = real.styleOf(element);
  if (style.position !== "absolute" && style.position !== "fixed") return false;
  const tiny = Number.parseFloat(style.width) <= 1 && Number.parseFloat(style.height) <= 1;
  return (tiny && style.overflow !== "visible") || style.clip === "rect(0px, 0px, 0px, 0px)";
}

/** The topmost element at a point of the window. @param {number} x @param {number} y */
export function elementAt(x, y) {
  let hit = document.elementFromPoint(x, y);
  while (hit?.shadowRoot) {
    const inner = hit.shadowRoot.elementFromPoint(x, y);
    if (!inner || inner === hit) break;
    hit = inner;
  }
  return hit;
}

/** @param {Element} element */
export const isFocused = (element) => /** @type {Document} */ (element.getRootNode()).activeElement === element;

/** @param {string} text */
export const squeeze = (text) =>
  text
    .replace(/[\u200b\u00ad]/g, "")
    .replace(/\s+/g, " ")
    .trim();

/** @param {string} text @param {number} length */
export const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text);

/** @param {string} text */
export const quote = (text, length = 80) => JSON.stringify(shorten(text, length));

/**
 * The text inside an element, without scripts or what a text area holds.
 * @param {Element | ShadowRoot} element
 * @param {Map<Node, string>} [known] Spares a search from reading each subtree once for every ancestor.
 * @param {(element: Element) => boolean} [leaveOut]
 * @returns {string}
 */
export function textOf(element, known, leaveOut) {
  let text = known?.get(element);
  if (text !== undefined) return text;
  if (element instanceof HTMLInputElement) return /^(button|submit)$/.test(element.type) ? element.value : "";
  text = "";
  for (let node = element.firstChild; node; node = node.nextSibling) {
    if (node instanceof Text) text += node.data;
    else if (node instanceof Element && holdsText(node) && !leaveOut?.(node)) text += textOf(node, known, leaveOut);
  }
  if (element instanceof Element && element.shadowRoot) text += textOf(element.shadowRoot, known, leaveOut);
  known?.set(element, text);
  return text;
}

/** The text as it is rendered. @param {Element} element */
// biome-ignore lint/performance/useDomNodeTextContent: what is hidden must be left out
export const shownText = (element) => (element instanceof HTMLElement ? element.innerText : element.textContent);

/** @param {Element} element */
export const holdsText = (element) => !NEVER_SHOWN.has(element.localName) && element.localName !== "textarea";

/** @param {{ source: string, flags: string }} pattern */
function compile({ source, flags }) {
  try {
    return new RegExp(source, flags.replace(/[gy]/g, ""));
  } catch {
    throw new Fault("usage", `/${source}/${flags} is not a valid regular expression`);
  }
}

/**
 * A test of text: a regular expression, the whole text if `exact`, or else a part of it in any case.
 * @param {Pattern} pattern
 * @param {boolean} [exact]
 * @returns {(text: string) => boolean}
 */
export function textTest(pattern, exact) {
  if (typeof pattern !== "string") {
    const regex = compile(pattern);
    return (text) => regex.test(text) || regex.test(squeeze(text));
  }
  const wanted = exact ? squeeze(pattern) : squeeze(pattern).toLowerCase();
  return exact ? (text) => squeeze(text) === wanted : (text) => squeeze(text).toLowerCase().includes(wanted);
}

/** @param {Pattern} pattern */
export const showPattern = (pattern) =>
  typeof pattern === "string" ? quote(pattern, 200) : `/${pattern.source}/${pattern.flags}`;
