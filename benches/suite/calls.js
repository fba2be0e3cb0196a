// Every host call on an app of 200 rows and files, and on one of 2,000. Through `exec` the program times each call
// itself. Through MCP each call is a program of its own, timed by the client.

import assert from "node:assert/strict";
import { appFile, nodeServer, orderTable } from "../kit/apps.js";
import { harnessMcp } from "../kit/drivers.js";
import { folder } from "../kit/folders.js";
import { HOST_CALLS } from "../kit/host-calls.js";
import { FEW, median, timed, times, using } from "../kit/measure.js";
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
const confirm = ({ name, holds, after = "" }) =>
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
        const verify = () => run(`const { result } = store; ${confirm(call)}`);
        samples.push(await timed(() => run(`store.result = ${call.call};`), verify));
      }
      medians.push(median(samples));
    }
    return medians;
  });

export default async () => {
  const rows = [];
  for (const [way, measure] of Object.entries({ exec: throughExec, MCP: throughMcp })) {
    for (const [role, calls] of Object.entries(HOST_CALLS)) {
      const [usual, tenfold] = [await measure(role, calls, USUAL), await measure(role, calls, USUAL * 10)];
      assert.equal(usual.length, calls.length);
      rows.push(...calls.map(({ name }, n) => growth(`\`${name}\` through ${way}`, [usual[n], tenfold[n]])));
    }
  }
  return rows;
};
