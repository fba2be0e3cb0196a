// A turn in which writing and running take equally long, run as it streams and with `--no-eager`.

import assert from "node:assert/strict";
import { soloBuild } from "../kit/builds.js";
import { FEW, interleave, times } from "../kit/measure.js";
import { BYTES_A_TOKEN } from "../kit/model.js";
import { less } from "../kit/rows.js";

const PACE = 80;
const STATEMENTS = 20;
const STATEMENT_MS = 100;
const STATEMENT_BYTES = (STATEMENT_MS / 1000) * PACE * BYTES_A_TOKEN;

const statement = (/** @type {number} */ n) =>
  `${`sleep(${STATEMENT_MS}) ?? "ran ${n}";`.padStart(STATEMENT_BYTES - 1)}\n`;
const program = times(STATEMENTS, statement).join("");

/** @param {string[]} flags */
const turn = (flags) => async () => {
  const [first, next] = await soloBuild([{ program, pace: PACE }], flags);
  assert.equal(next.told.match(/ran \d+/g)?.length, STATEMENTS, next.told);
  return next.asked - first.asked;
};

export default async () => {
  const [ours, theirs] = await interleave([turn([]), turn(["--no-eager"])], { runs: FEW });
  const work = "A turn with 2 s of writing and 2 s of running";
  return [less(work, ours, { peer: "`--no-eager`", theirs, percent: 40, unit: "ms" })];
};
