// The rows of the table, and whether each meets its target.

/** @typedef {{ work: string, ours: string, against?: string, ratio?: string, target?: string, result?: string }} Row */

/** Ten times the job may take this many times as long. The margin is for noise; a square law would give 100. */
const MOST_GROWTH = 15;
/** A shorter time is mostly noise, and is judged as if it were this. */
const LEAST_MS = 0.5;

/** @param {number} value */
export const figure = (value) =>
  value.toLocaleString("en-US", value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });

/** @param {number} value */
export const ms = (value) => `${figure(value)} ms`;

/** @param {boolean} met */
const verdict = (met) => (met ? "met" : "**missed**");

/**
 * Our time against a peer's.
 * @param {string} work
 * @param {number} ours
 * @param {{ peer: string, theirs: number, factor: number }} against `factor` is how many times faster we must be.
 * @returns {Row}
 */
export function faster(work, ours, { peer, theirs, factor }) {
  const [ratio, target] = [theirs / ours, factor === 1 ? "ahead" : `${factor}× faster`];
  const against = `${peer}: ${ms(theirs)}`;
  return { work, ours: ms(ours), against, ratio: `${ratio.toFixed(2)}×`, target, result: verdict(ratio >= factor) };
}

/**
 * Our amount against another, of which we must save a share.
 * @param {string} work
 * @param {number} ours
 * @param {{ peer: string, theirs: number, percent: number, unit: string }} against
 * @returns {Row}
 */
export function less(work, ours, { peer, theirs, percent, unit }) {
  const saved = 100 * (1 - ours / theirs);
  return {
    work,
    ours: `${figure(ours)} ${unit}`,
    against: `${peer}: ${figure(theirs)} ${unit}`,
    ratio: `${saved.toFixed(1)}% less`,
    target: `${percent}% less`,
    result: verdict(saved >= percent),
  };
}

/**
 * Our amount against a limit.
 * @param {string} work
 * @param {number} ours
 * @param {number} limit
 * @returns {Row}
 */
export function within(work, ours, limit, unit = "ms") {
  return {
    work,
    ours: `${figure(ours)} ${unit}`,
    target: `≤ ${figure(limit)} ${unit}`,
    result: verdict(ours <= limit),
  };
}

/**
 * Our time for a job against our time for one ten times as large.
 * @param {string} work
 * @param {number[][]} pairs The two times, for each way in which the job was done.
 * @returns {Row}
 */
export function growth(work, ...pairs) {
  const each = (/** @type {(pair: number[]) => string} */ show) => pairs.map(show).join(" / ");
  return {
    work,
    ours: `${each(([usual]) => figure(usual))} ms`,
    against: `tenfold: ${each(([, tenfold]) => figure(tenfold))} ms`,
    ratio: `grows ${each(([usual, tenfold]) => `${(tenfold / usual).toFixed(1)}×`)}`,
    target: "linear",
    result: verdict(pairs.every(([usual, tenfold]) => tenfold <= MOST_GROWTH * Math.max(usual, LEAST_MS))),
  };
}

/** @param {Row[]} rows */
export function table(rows) {
  const lines = [
    ["Work", "harness", "Against", "Ratio", "Target", "Result"],
    Array(6).fill("---"),
    ...rows.map((row) => [row.work, row.ours, row.against, row.ratio, row.target, row.result]),
  ];
  return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
