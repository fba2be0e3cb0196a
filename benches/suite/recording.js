// A turn that a real model wrote, streamed at 80 tokens a second. $RECORDING names a file from `harness export`.
//
// The first turns of its first build are sent whole, to time their running and their last statements. Then they are
// sent again up to the one that ran longest, among those short enough to write, and that one is paced.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { soloBuild } from "../kit/builds.js";
import { own } from "../kit/folders.js";
import { BYTES_A_TOKEN } from "../kit/model.js";
import { ms, within } from "../kit/rows.js";

const PACE = 80;
const MOST_TURNS = 12;
const MOST_BYTES = 30 * PACE * BYTES_A_TOKEN;
const MARGIN = 1.05;

/** @param {string} path */
function firstPrograms(path) {
  /** @type {{ takes: { step: { phase: string }, program: string | null, cut: boolean }[] }} */
  const { takes } = JSON.parse(readFileSync(path, "utf8"));
  const built = takes.filter((take) => take.step.phase === "build");
  const programs = built.filter((take) => !take.cut).flatMap((take) => take.program ?? []);
  const handOver = programs.findIndex((program) => /^submit\(/m.test(program));
  return programs.slice(0, handOver < 0 ? undefined : handOver).slice(0, MOST_TURNS);
}

/**
 * The program, made to print how long its last statement took. That is taken to be the last line that starts with a name,
 * unless a block comes later.
 * @param {string} program
 */
function withStopwatch(program) {
  const last = [...program.matchAll(/^(?:[A-Za-z_$]|\/\/ @end\b)/gm)].at(-1);
  const at = last && !last[0].startsWith("//") ? last.index : program.length;
  const [head, tail] = [program.slice(0, at), program.slice(at)];
  return `${head}\n;const lastBegan = Date.now();\n${tail}\n;"last statement: " + (Date.now() - lastBegan);\n`;
}

export default async () => {
  const programs = firstPrograms(process.env.RECORDING ?? own("../examples/museum/recording.json"));
  const whole = await soloBuild(programs.map((program) => ({ program: withStopwatch(program) })));
  const timings = programs.map((program, n) => ({
    n,
    program,
    running: whole[n + 1].asked - whole[n].asked,
    last: Number(whole[n + 1].told.match(/last statement: (\d+)/)?.[1]),
  }));
  const fit = timings.filter(({ program, last }) => program.length <= MOST_BYTES && last >= 0);
  assert(fit.length > 0, "none of the recording's first turns is short enough and runs to its end");
  const [{ n, program, running, last }] = fit.sort((a, b) => b.running - a.running);

  const before = programs.slice(0, n).map((program) => ({ program }));
  const [turn, next] = (await soloBuild([...before, { program, pace: PACE }])).slice(n);
  assert.doesNotMatch(next.told, /the rest did not run/);
  const writing = turn.closed - turn.asked;
  const row = within(
    "A recorded turn at 80 tokens a second",
    next.asked - turn.asked,
    MARGIN * Math.max(writing, running) + last,
  );
  return [{ ...row, against: `writing ${ms(writing)}, running ${ms(running)}, last line ${ms(last)}` }];
};
