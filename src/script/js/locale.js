// QuickJS has no `Intl`, and its locale methods ignore the locale. A check would then expect "2100" of a page that
// rightly shows "2,100", or "Zoe" before "adam". What cannot be done here says where it can.

const ELSEWHERE = "is not available in programs: write the text out, or format it with page.evaluate";

/** @param {string} name */
const refusal = (name) => () => {
  throw new TypeError(`${name} ${ELSEWHERE}`);
};

/**
 * @this {number}
 * @param {string} [locale]
 * @param {object} [options]
 */
function numberInEnglish(locale = "en-US", options = undefined) {
  if (options || !/^en(-US|-GB)?$/.test(locale)) return refusal("toLocaleString with that locale or options")();
  return String(Number(this.toFixed(3))).replace(/^-?\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

/** In a browser's order. All of these sort before the digits. */
const PUNCTUATION = "\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

/**
 * What a browser compares Latin text by, in turn: its letters, their accents, and their case.
 * @type {(text: string, options: Intl.CollatorOptions) => string[]}
 */
function sortKeys(text, { numeric, sensitivity = "variant" }) {
  const decomposed = text.normalize("NFD").replace(/\d+/g, (digits) => (numeric ? digits.padStart(32, "0") : digits));
  const bare = decomposed.replace(/\p{M}/gu, "");
  const rank = (/** @type {string} */ mark) =>
    PUNCTUATION.includes(mark) ? String.fromCharCode(PUNCTUATION.indexOf(mark)) : mark;
  return [
    bare.toLowerCase().replace(/[^a-z0-9]/g, rank),
    ["accent", "variant"].includes(sensitivity) ? decomposed.toLowerCase() : "",
    ["case", "variant"].includes(sensitivity) ? bare.replace(/\P{Lu}/gu, "0").replace(/\p{Lu}/gu, "1") : "",
  ];
}

/**
 * @this {string}
 * @param {string} other
 * @param {unknown} [_locale]
 * @param {Intl.CollatorOptions} [options]
 */
function compareInEnglish(other, _locale, options = {}) {
  const [ours, theirs] = [this, other].map((text) => sortKeys(String(text), options));
  const level = ours.findIndex((key, at) => key !== theirs[at]);
  if (level < 0) return 0;
  return ours[level] < theirs[level] ? -1 : 1;
}

export function mendLocaleMethods() {
  String.prototype.localeCompare = compareInEnglish;
  Number.prototype.toLocaleString = numberInEnglish;
  Date.prototype.toLocaleString = refusal("A date's toLocaleString");
  Date.prototype.toLocaleDateString = refusal("toLocaleDateString");
  Date.prototype.toLocaleTimeString = refusal("toLocaleTimeString");
}
