// The commands that read a journal, on 10,000 events and on 100,000.

import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { GRADE, sprintBuild } from "../kit/builds.js";
import { folder } from "../kit/folders.js";
import { FEW, interleave, timed, using } from "../kit/measure.js";
import { scriptedModel } from "../kit/model.js";
import { harness } from "../kit/process.js";
import { growth, within } from "../kit/rows.js";

/** @typedef {{ dir: string, bytes: number, turns: number }} Run */

const TURNS_A_CONVERSATION = 20;
const journalOf = (/** @type {string} */ dir) => join(dir, ".harness/events.jsonl");

/**
 * A copy of a real run that has stopped in its evaluation, whose conversation has been repeated up to that many events.
 * @param {string} real
 * @param {number} count
 * @returns {Run}
 */
function lengthened(real, count) {
  const entries = readFileSync(journalOf(real), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const last = (/** @type {string} */ kind) => entries.findLastIndex(({ event }) => event.talk?.[kind]);
  const [opening, briefing] = [entries[last("opened")], entries[last("briefed")]];
  const work = entries.slice(last("briefed") + 1, last("turn"));
  const conversation = [opening, briefing, ...Array(TURNS_A_CONVERSATION).fill(work).flat()];
  const long = entries.slice(0, last("turn"));
  while (long.length < count) long.push(...conversation);
  long.length = count;

  const dir = folder();
  cpSync(real, dir, { recursive: true });
  // The programs must differ, or the run would pause as stuck in a loop.
  const line = (/** @type {{ event: object }} */ { event }, /** @type {number} */ n) =>
    `${JSON.stringify({ seq: n + 1, at: opening.at, event }).replace('"program":"', `$&/* ${n} */`)}\n`;
  writeFileSync(journalOf(dir), long.map(line).join(""));
  return { dir, bytes: statSync(journalOf(dir)).size, turns: long.filter(({ event }) => event.talk?.turn).length };
}

/** @param {Run} run */
const status = ({ dir, turns }) =>
  timed(
    () => harness(["status", dir, "--json"]),
    (output) => assert.equal(JSON.parse(output).requests, turns),
  );

/** @param {Run} run */
const report = ({ dir }) =>
  timed(
    () => harness(["open", dir, "--report", "--no-browser"]),
    (path) => assert.match(readFileSync(path.trim(), "utf8"), /Adding Bread 0 lists it last/),
  );

/** @param {Run} run */
const exported = ({ dir, turns }) =>
  timed(
    () => harness(["export", dir]),
    (output) => assert.equal(JSON.parse(output).takes.length, turns),
  );

/**
 * The time to its first request. The run then goes on to pass, and its journal is cut back for the next sample.
 * @param {Run} run
 */
const resume = ({ dir, bytes }) =>
  using(scriptedModel({ evaluator: [GRADE] }), async (model) => {
    const limits = ["--max-turns=1000000", "--max-tokens=1000000000"];
    const began = performance.now();
    await harness(["resume", dir, ...model.flags, ...limits]);
    truncateSync(journalOf(dir), bytes);
    return model.turns[0].asked - began;
  });

/** @param {Run} run */
const steer = ({ dir }) =>
  timed(
    () => harness(["steer", dir, "Use a larger font."]),
    () => assert(readdirSync(join(dir, ".harness/inbox")).length > 0),
  );

export default async () => {
  const real = (await sprintBuild()).dir;
  const runs = [lengthened(real, 10_000), lengthened(real, 100_000)];
  const size = `100,000 events (${Math.round(runs[1].bytes / 1e6)} MB)`;
  /** @type {[string, (run: Run) => Promise<number>, number?][]} */
  const commands = [
    ["`status`", status, 1000],
    ["`open --report`", report, 1000],
    ["`export`", exported],
    ["`resume`, to its first request", resume, 1000],
    ["`steer`", steer],
  ];
  const rows = [];
  for (const [name, sample, limit] of commands) {
    const medians = await interleave(
      runs.map((run) => () => sample(run)),
      { runs: FEW },
    );
    if (limit) rows.push(within(`${name}: ${size}`, medians[1], limit));
    rows.push(growth(`${name}: 10,000 events`, medians));
  }
  return rows;
};
