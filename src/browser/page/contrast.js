// The contrast sensor: WCAG AA, for text whose background is one known colour.

import { encloses, findUp, isVisible, parentOf, queryDeep } from "./dom.js";
import { areaOf, hasBackground, intersection, writings } from "./layout.js";
import { real } from "./natives.js";
import { isDisabled } from "./roles.js";

/** @import { Lead } from "./layout.js" */
/** @typedef {[number, number, number, number]} Colour Red, green and blue to 255, and alpha to 1. */

/** Reads any CSS colour, by painting it. @returns {(css: string) => Colour} */
function colourReader() {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  return (css) => {
    const plain = /^rgba?\((\d+), (\d+), (\d+)(?:, ([\d.]+))?\)$/.exec(css);
    if (plain || !pen) return [Number(plain?.[1]), Number(plain?.[2]), Number(plain?.[3]), Number(plain?.[4] ?? 1)];
    pen.clearRect(0, 0, 1, 1);
    pen.fillStyle = css;
    pen.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = pen.getImageData(0, 0, 1, 1).data;
    return [red, green, blue, alpha / 255];
  };
}

/** @param {Colour} top @param {Colour} under @returns {Colour} */
function over(top, under) {
  const channel = (/** @type {number} */ at) => top[at] * top[3] + under[at] * (1 - top[3]);
  return [channel(0), channel(1), channel(2), 1];
}

/** @param {Colour} colour */
function luminance(colour) {
  const [red, green, blue] = colour.map((value) =>
    value <= 10.31 ? value / 3294.6 : ((value / 255 + 0.055) / 1.055) ** 2.4,
  );
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/** @param {Colour} colour */
const hexOf = (colour) =>
  `#${colour
    .slice(0, 3)
    .map((value) => Math.round(value).toString(16).padStart(2, "0"))
    .join("")}`;

/** The colour behind an element, unless a picture, a gradient or an effect decides it. @param {Element} element @param {(css: string) => Colour} read */
function backgroundOf(element, read) {
  const layers = [];
  for (let at = /** @type {Element | null} */ (element); at; at = parentOf(at)) {
    const style = real.styleOf(at);
    const decorated = ["::before", "::after"].some((pseudo) => {
      const { content, position } = real.styleOf(/** @type {Element} */ (at), pseudo);
      return content !== "none" && /absolute|fixed/.test(position);
    });
    if (style.backgroundImage !== "none" || style.mixBlendMode !== "normal" || decorated) return undefined;
    layers.push(read(style.backgroundColor));
    if (layers.at(-1)?.[3] === 1) break;
  }
  const isDark = real.styleOf(document.documentElement).colorScheme === "dark";
  return layers.reduceRight((under, top) => over(top, under), isDark ? [18, 18, 18, 1] : [255, 255, 255, 1]);
}

/** One lead for each pair of colours. @returns {Lead[]} */
export function lowContrasts() {
  const read = colourReader();
  const isLifted = (/** @type {Element} */ one) =>
    /absolute|fixed/.test(real.styleOf(one).position) && hasBackground(one);
  const backdrops = queryDeep(document, "body *")
    .filter((one) => (one.matches("img, video, canvas, svg") || isLifted(one)) && isVisible(one))
    .map((element) => ({ element, box: element.getBoundingClientRect() }));
  /** @type {Map<string, Lead>} */
  const leads = new Map();
  for (const { element, lines } of writings()) {
    const style = real.styleOf(element);
    const isFaded = findUp(element, (at) => real.styleOf(at).opacity !== "1");
    const isPlain = element instanceof HTMLElement && style.textShadow === "none" && !isFaded;
    if (
      !isPlain ||
      isDisabled(element) ||
      element.closest(":disabled") ||
      !/[\p{L}\d]/u.test(element.textContent ?? "")
    )
      continue;
    const [pen, paper] = [read(style.webkitTextFillColor), backgroundOf(element, read)];
    if (!paper || pen[3] === 0) continue;
    const colour = over(pen, paper);
    const [dark, light] = [luminance(colour), luminance(paper)].sort((a, b) => a - b);
    const ratio = (light + 0.05) / (dark + 0.05);
    const size = Number.parseFloat(style.fontSize);
    const needed = size >= 24 || (size >= 18.66 && Number(style.fontWeight) >= 700) ? 3 : 4.5;
    const pair = `${hexOf(colour)} on ${hexOf(paper)}`;
    if (ratio >= needed || leads.has(pair)) continue;
    const liesOn = (/** @type {(typeof backdrops)[0]} */ one) =>
      !encloses(one.element, element) && areaOf(intersection(one.box, lines[0])) > areaOf(lines[0]) / 4;
    if (backdrops.some(liesOn)) continue;
    leads.set(pair, {
      element,
      message: `${pair} has a contrast of ${Math.floor(ratio * 100) / 100}, under ${needed}`,
    });
  }
  return [...leads.values()];
}
