// Runs the benchmarks that are named, or all, and prints one Markdown table. A missed target is a row like any other;
// only work that was done wrongly makes the exit status 1.

import { availableParallelism, cpus, loadavg } from "node:os";
import { RUNS } from "./kit/measure.js";
import { CHROME, run } from "./kit/process.js";
import { table } from "./kit/rows.js";

const ALL = [
  "contract",
  "replay",
  "start",
  "snapshot",
  "recording",
  "tokens",
  "build",
  "journal",
  "eager",
  "cut",
  "tree",
  "commands",
  "calls",
];

const names = process.argv.length > 2 ? process.argv.slice(2) : ALL;
const unknown = names.find((name) => !ALL.includes(name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". The names are: ${ALL.join(" ")}`);
  process.exit(2);
}

const browser = (await run(CHROME, ["--version"])).trim();
const machine = `${availableParallelism()} cores of ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)} at the start`;
const rows = [];
for (const name of names) {
  const began = performance.now();
  try {
    rows.push(...(await (await import(`./suite/${name}.js`)).default()));
  } catch (error) {
    console.error(error);
    rows.push({ work: name, ours: "", result: "failed" });
    process.exitCode = 1;
  }
  console.error(`${name}: ${Math.round((performance.now() - began) / 1000)} s`);
}
console.log(`${machine}; ${browser}; Node ${process.versions.node}; RUNS=${RUNS}.\n\n${table(rows)}`);
