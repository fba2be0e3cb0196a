// The commands that `journal` does not time, each on a usual job and on one ten times as large.

import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { todomvc } from "../kit/apps.js";
import { assertPassed, soloBuild, sprintBuild } from "../kit/builds.js";
import { savedChecks } from "../kit/checks.js";
import { harnessMcp } from "../kit/drivers.js";
import { folder } from "../kit/folders.js";
import { FEW, interleave, timed, times, using } from "../kit/measure.js";
import { HARNESS, harness, start } from "../kit/process.js";
import { project } from "../kit/project.js";
import { growth, ms } from "../kit/rows.js";

/** @typedef {(size: number) => () => Promise<number>} Job Sets up a job of that size, and gives its sampler. */

const PAGE = { "index.html": "<!doctype html><html lang=en><title>Cards</title><h1>Cards</h1>" };

/** @param {number} statements */
const counting = (statements) => `let count = 0;\n${"count += 1;\n".repeat(statements)}"counted " + count;`;

/** @type {Job} */
const exec = (statements) => () =>
  timed(
    () => harness(["exec", folder()], { input: counting(statements) }),
    (output) => assert.match(output, new RegExp(`counted ${statements}\\b`)),
  );

/** @type {Job} */
const mcp = (statements) => () =>
  timed(
    () => using(harnessMcp(folder()), ({ run }) => run(counting(statements))),
    (output) => assert.match(output, new RegExp(`counted ${statements}\\b`)),
  );

/** @type {Job} */
const turns = (count) => () =>
  timed(
    () => soloBuild(times(count, (n) => ({ program: `fs.write("notes/${n}.md", "Note ${n}\\n".repeat(100)); ${n}` }))),
    (turns) => assert.match(turns[count].told, new RegExp(`${count - 1}`)),
  );

/** @type {(run: string, items: number) => Promise<number>} */
const replay = (run, items) =>
  timed(
    () => harness(["build", `--replay=${run}`, `--dir=${folder()}`, "--json"]),
    (output) => assertPassed(output, items),
  );

/** @type {Job} */
const check = (count) => {
  const saved = savedChecks(count);
  return () =>
    timed(
      () => harness(["check", saved, `--app=${todomvc("vanillajs")}`, "--json"]),
      (output) => assertPassed(output, count),
    );
};

/** @type {Job} */
const evaluate = (files) => {
  const app = folder({ ...PAGE, ...project(files) });
  return () =>
    timed(
      () => harness(["eval", app, "--rubric=smoke.yaml", `--dir=${folder()}`, "--json"]),
      (output) => assertPassed(output, 0),
    );
};

/** @type {(run: string) => Job} */
const status = (run) => (count) => {
  const cwd = folder();
  for (let n = 0; n < count; n++) cpSync(run, join(cwd, `workspaces/run-${n}`), { recursive: true });
  return () =>
    timed(
      () => harness(["status"], { cwd }),
      (output) => assert.equal(output.match(/passed/g)?.length, count),
    );
};

/**
 * The time until it prints the app's address.
 * @type {(run: string) => Job}
 */
const open = (run) => (files) => {
  const dir = folder();
  cpSync(run, dir, { recursive: true });
  cpSync(folder(project(files)), join(dir, "app"), { recursive: true });
  return async () => {
    const { child, output } = start(HARNESS, ["open", dir, "--no-browser"], { exits: [130] });
    try {
      return await timed(
        async () => String(await Promise.race([once(child.stdout, "data"), output])),
        async (url) => assert.match(await (await fetch(url)).text(), /<title>To-do/),
      );
    } finally {
      child.kill("SIGINT");
      await output;
    }
  };
};

/** @type {(args: string[], says: RegExp) => Promise<import("../kit/rows.js").Row>} */
async function sizeless(args, says) {
  // `doctor` exits with 2 when no key is set, as none is here.
  const sample = () =>
    timed(
      () => harness(args, { exits: [0, 2] }),
      (output) => assert.match(output, says),
    );
  const [took] = await interleave([sample], { runs: FEW });
  return { work: `\`${args.join(" ")}\``, ours: ms(took) };
}

export default async () => {
  const [one, ten] = [await sprintBuild({ items: 3 }), await sprintBuild({ items: 30 })];
  const rows = [
    growth("`build`: 3 items", [one.took, ten.took]),
    growth("`build --replay`: 3 items", [await replay(one.dir, 3), await replay(ten.dir, 30)]),
  ];
  /** @type {[string, number, string, Job][]} */
  const jobs = [
    ["`build`", 15, "turns", turns],
    ["`eval --rubric smoke.yaml`", 200, "files", evaluate],
    ["`check`", 5, "checks", check],
    ["`status`", 10, "runs", status(one.dir)],
    ["`open`", 200, "files", open(one.dir)],
    ["`exec`", 2000, "statements", exec],
    ["`mcp`", 2000, "statements", mcp],
  ];
  for (const [command, size, unit, job] of jobs) {
    const medians = await interleave([job(size), job(size * 10)], { runs: FEW });
    rows.push(growth(`${command}: ${size.toLocaleString("en-US")} ${unit}`, medians));
  }
  return [...rows, await sizeless(["doctor"], /chrom/i), await sizeless(["completions", "bash"], /_harness/)];
};
