// QuickJS has no `Intl`, and its `toLocaleString` ignores its arguments. A check would then expect "2100" of a page that
// rightly shows "2,100", so what cannot be done here says where it can.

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

export function mendLocaleMethods() {
  Number.prototype.toLocaleString = numberInEnglish;
  Date.prototype.toLocaleString = refusal("A date's toLocaleString");
  Date.prototype.toLocaleDateString = refusal("toLocaleDateString");
  Date.prototype.toLocaleTimeString = refusal("toLocaleTimeString");
}
