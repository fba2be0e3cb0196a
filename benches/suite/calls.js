// Every host call on an app of 200 rows and files, and on one of 2,000. Through `exec` the program times each call
// itself. Through MCP each call is a program of its own, timed by the client.

import assert from "node:assert/strict";
import { appFile, nodeServer, orderTable } from "../kit/apps.js";
import { fileBlocks, soloBuild } from "../kit/builds.js";
import { harnessMcp } from "../kit/drivers.js";
import { folder } from "../kit/folders.js";
import { HOST_CALLS } from "../kit/host-calls.js";
import { FEW, FEWEST, interleave, median, timed, times, using } from "../kit/measure.js";
import { harness } from "../kit/process.js";
import { project } from "../kit/project.js";
import { growth } from "../kit/rows.js";

/** @typedef {(role: string, calls: import("../kit/host-calls.js").HostCall[], n: number) => Promise<number[]>} Way */

const USUAL = 200;

const START = 'page.goto("/");';

/** @param {number} n */
const workshop = (n) =>
  folder({
    ...project(n),
    ...nodeServer("workshop-server.js"),
    "seed.py": appFile("workshop-seed.py"),
    "index.html": appFile("workshop.html") + orderTable(n),
    "orders.json": JSON.stringify(times(n, (id) => ({ id, customer: `Customer ${id}` }))),
  });

/** @param {import("../kit/host-calls.js").HostCall} call */
const confirm = ({ name, holds = "true", after = "" }) =>
  `if (!(${holds})) throw new Error("${name} gave " + JSON.stringify(result)); ${after};`;

/** @type {Way} */
async function throughExec(role, calls, n) {
  const blocks = calls.map(
    (call, index) => `for (let run = 0; run < ${FEW}; run++) {
  ${call.before ?? ""};
  const began = performance.now(), result = ${call.call};
  (took[${index}] ??= []).push(performance.now() - began);
  ${confirm(call)}
}\n`,
  );
  const input = `const n = ${n}, took = []; ${START}\n${blocks.join("")}"took " + JSON.stringify(took, (_, it) => it.toFixed ? +it.toFixed(3) : it);`;
  const output = await harness(["exec", workshop(n), `--role=${role}`], { input });
  for (const { prints } of calls) if (prints) assert.match(output, prints);
  return JSON.parse(output.match(/^took (.*)/m)?.[1] ?? output).map(median);
}

/** @type {Way} */
const throughMcp = (role, calls, n) =>
  using(harnessMcp(workshop(n), role), async (server) => {
    const run = (/** @type {string} */ program) => server.run(`const n = ${n}; ${program}`);
    await run(START);
    const medians = [];
    for (const call of calls) {
      const samples = [];
      while (samples.length < FEW) {
        if (call.before) await run(call.before);
        const verify = (/** @type {string} */ output) => {
          if (call.prints) assert.match(output, call.prints);
          return run(`const { result } = store; ${confirm(call)}`);
        };
        samples.push(await timed(() => run(`store.result = ${call.call};`), verify));
      }
      medians.push(median(samples));
    }
    return medians;
  });

/**
 * Calls that only a build has. Each deals with that many new files, and takes a turn of its own.
 * @type {Record<string, (blocks: string, n: number) => [before: string, call: string, prints: RegExp]>}
 */
const IN_A_BUILD = {
  "fs.applyPending": (blocks, n) => [
    `missing();\n${blocks}`,
    '"applied " + fs.applyPending().length',
    RegExp(`applied ${n}\\b`),
  ],
  "git.commit": (blocks) => [blocks, 'git.commit("Add the cards")', /[0-9a-f]{7}/],
};

/** @type {(name: string, n: number) => () => Promise<number>} */
const throughBuild = (name, n) => async () => {
  const [before, call, prints] = IN_A_BUILD[name](fileBlocks(project(n)), n);
  const [, turn, next] = await soloBuild([{ program: before }, { program: call }]);
  assert.match(next.told, prints);
  return next.asked - turn.asked;
};

export default async () => {
  const [rows, sizes] = [/** @type {import("../kit/rows.js").Row[]} */ ([]), [USUAL, USUAL * 10]];
  for (const [role, calls] of Object.entries(HOST_CALLS)) {
    const ways = [];
    for (const way of [throughExec, throughMcp]) {
      ways.push([await way(role, calls, sizes[0]), await way(role, calls, sizes[1])]);
    }
    for (const [index, { name }] of calls.entries()) {
      rows.push(growth(`\`${name}\`, by exec / MCP`, ...ways.map((pair) => pair.map((medians) => medians[index]))));
    }
  }
  for (const name of Object.keys(IN_A_BUILD)) {
    const samplers = sizes.map((n) => throughBuild(name, n));
    rows.push(growth(`\`${name}\`, as a turn of a build`, await interleave(samplers, { runs: FEWEST })));
  }
  return rows;
};
