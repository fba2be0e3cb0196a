// The sensors that read boxes: overflow and overlap.

import { encloses, findUp, isClippedAway, isVisible, NEVER_SHOWN, parentOf, queryDeep, rangeOver } from "./dom.js";
import { describe } from "./names.js";
import { real } from "./natives.js";

/** @typedef {{ element: Element, message: string }} Lead */
/** @typedef {{ left: number, top: number, right: number, bottom: number }} Edges */
/** @typedef {{ element: Element, lines: Edges[] }} Writing */

/** More text than this on one page is a list that repeats itself. */
const MOST_TEXTS = 1500;

/** @param {Edges} a @param {Edges} b @returns {Edges} */
export const intersection = (a, b) => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
});

/** @param {Edges} edges */
export const areaOf = ({ left, top, right, bottom }) => Math.max(right - left, 0) * Math.max(bottom - top, 0);

/** The part of a box that no ancestor cuts off. @param {Element} element @param {Edges} box */
function unclipped(element, box) {
  let edges = box;
  for (let at = /** @type {Element | null} */ (element); at && at !== document.body; at = parentOf(at)) {
    if (real.styleOf(at).overflow !== "visible") edges = intersection(edges, at.getBoundingClientRect());
  }
  return edges;
}

/** Each element that shows text of its own, with the boxes of its lines. @returns {Writing[]} */
export function writings() {
  const found = [];
  for (const element of queryDeep(document, "body, body *")) {
    if (found.length >= MOST_TEXTS) break;
    const texts = [...element.childNodes].filter((node) => node instanceof Text && node.data.trim());
    if (!texts.length || NEVER_SHOWN.has(element.localName) || element.localName === "textarea") continue;
    if (!element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) continue;
    if (findUp(element, isClippedAway)) continue;
    const boxes = texts.flatMap((text) => [...rangeOver(text).getClientRects()]);
    const lines = boxes.map((box) => unclipped(element, box)).filter((line) => areaOf(line) > 4);
    if (lines.length) found.push({ element, lines });
  }
  return found;
}

/** @returns {Lead[]} */
export function overflows() {
  const root = document.scrollingElement ?? document.documentElement;
  const width = document.documentElement.clientWidth;
  const own = real.styleOf(document.documentElement).overflowX;
  const overflow = own === "visible" && document.body ? real.styleOf(document.body).overflowX : own;
  if (root.scrollWidth <= width + 1 || /hidden|clip/.test(overflow)) return [];
  const reach = (/** @type {Element} */ element) => element.getBoundingClientRect().right + scrollX;
  const isWide = (/** @type {Element} */ element) =>
    reach(element) > width + 1 &&
    unclipped(element, element.getBoundingClientRect()).right + scrollX > width + 1 &&
    !findUp(element, (at) => real.styleOf(at).position === "fixed");
  const wide = queryDeep(document, "body *").filter(isWide);
  const furthest = wide.reduce((best, one) => (reach(one) > reach(best) + 1 ? one : best), wide[0] ?? document.body);
  return [{ element: furthest, message: `the page is ${root.scrollWidth}px wide in a window of ${innerWidth}px` }];
}

/** @param {Element} element */
export function hasBackground(element) {
  const style = real.styleOf(element);
  return style.backgroundColor !== "rgba(0, 0, 0, 0)" || style.backgroundImage !== "none";
}

/** The bar, menu or dialog that floats over the page and holds this element. @param {Element} element */
export const layerOf = (element) => findUp(element, (at) => /fixed|sticky/.test(real.styleOf(at).position));

/** Whether one of the two lies on a surface of its own, which hides the other by design. @param {Element} a @param {Element} b */
function isStacked(a, b) {
  const hasSurface = (/** @type {Element} */ one, /** @type {Element} */ other) => {
    const lifted = findUp(one, (at) => encloses(at, other) || real.styleOf(at).position === "absolute");
    if (!lifted || encloses(lifted, other)) return false;
    const painted = findUp(one, (at) => at === lifted || hasBackground(at));
    return (painted !== null && hasBackground(painted)) || real.styleOf(lifted).backfaceVisibility === "hidden";
  };
  return layerOf(a) !== layerOf(b) || hasSurface(a, b) || hasSurface(b, a);
}

/** A line's box is taller than its letters, so only its middle counts. @param {Edges} line @returns {Edges} */
function ink({ left, top, right, bottom }) {
  const margin = (bottom - top) / 4;
  return { left, right, top: top + margin, bottom: bottom - margin };
}

/** Text that is printed over other text, and controls that lie on one another. @returns {Lead[]} */
export function overlaps() {
  const lines = writings().flatMap(({ element, lines }) =>
    lines.map((line) => ({ element, box: ink(line), kind: "text" })),
  );
  const controls = queryDeep(document, "button, select, input").slice(0, MOST_TEXTS);
  for (const element of controls.filter((one) => isVisible(one) && one.checkVisibility({ opacityProperty: true }))) {
    // A control that is lifted out of the flow, such as a field's own button, was put there.
    if (findUp(element, (at) => real.styleOf(at).position === "absolute")) continue;
    lines.push({ element, box: unclipped(element, element.getBoundingClientRect()), kind: "control" });
  }
  lines.sort((a, b) => a.box.top - b.box.top);
  /** @type {Map<Element, Lead>} */
  const leads = new Map();
  lines.forEach((a, index) => {
    for (let next = index + 1; next < lines.length && lines[next].box.top < a.box.bottom; next++) {
      const b = lines[next];
      const shared = intersection(a.box, b.box);
      if (a.kind !== b.kind || shared.right - shared.left < 5 || shared.bottom - shared.top < 4) continue;
      if (encloses(a.element, b.element) || encloses(b.element, a.element) || isStacked(a.element, b.element)) continue;
      // The same words drawn twice are a shadow or a glow.
      if (a.kind === "text" && a.element.textContent === b.element.textContent) continue;
      leads.set(a.element, { element: a.element, message: `it overlaps ${describe(b.element)}` });
    }
  });
  return [...leads.values()];
}
