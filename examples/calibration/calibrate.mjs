#!/usr/bin/env node
// Measures an evaluator on apps whose faults are known. README.md has the usage.
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** @typedef {{ id: string, items: string[], edits: { file: string, old: string, new: string }[] }} Fault */
/** @typedef {{ id: string, status: "pass" | "fail" | "unverified" }} Item */

const REPLAYS = 20;
const here = fileURLToPath(new URL(".", import.meta.url));
const apps = readdirSync(here).filter((name) => existsSync(join(here, name, "faults.json")));
const words = process.argv.slice(2);
const firstFlag = words.findIndex((word) => word.startsWith("-") && word !== "--replay");
const flags = firstFlag < 0 ? [] : words.splice(firstFlag);
const replays = words.includes("--replay");
const chosen = words.filter((word) => word !== "--replay");

/** @type {(message: string) => never} */
function quit(message) {
  console.error(message);
  process.exit(2);
}

/** @type {(args: string[]) => { run_dir: string, items: Item[] }} */
function harness(args) {
  const ran = spawnSync(process.env.HARNESS ?? "harness", [...args, "--json", "--quiet"], { encoding: "utf8" });
  if (ran.error) quit(`${ran.error.message}: install harness, or name its binary in HARNESS`);
  const result = ran.stdout ? JSON.parse(ran.stdout) : quit(ran.stderr);
  return result.status === "paused" ? quit(ran.stderr) : result;
}

/**
 * Works on a copy of an app whose name and contents say nothing of what was planted.
 * @type {<T>(app: string, fault: Fault | null, work: (folder: string) => T) => T}
 */
function onCopy(app, fault, work) {
  const parent = mkdtempSync(join(tmpdir(), "app-"));
  const folder = join(parent, app);
  cpSync(join(here, app, "app"), folder, { recursive: true });
  for (const edit of fault?.edits ?? []) {
    const parts = readFileSync(join(folder, edit.file), "utf8").split(edit.old);
    if (parts.length !== 2) quit(`${app}: an edit of ${fault?.id} does not match ${edit.file} exactly once`);
    writeFileSync(join(folder, edit.file), parts.join(edit.new));
  }
  try {
    return work(folder);
  } finally {
    rmSync(parent, { recursive: true });
  }
}

/** @type {(app: string) => { caught: number, faults: number, failed: number, unverified: number, graded: number }} */
function measure(app) {
  /** @type {Fault[]} */
  const faults = JSON.parse(readFileSync(join(here, app, "faults.json"), "utf8"));
  /** @type {(folder: string) => ReturnType<typeof harness>} */
  const evaluate = (folder) => harness(["eval", folder, "--contract", resolve(here, app, "contract.yaml"), ...flags]);
  const first = onCopy(app, null, evaluate);
  /** @type {typeof evaluate} */
  const again = replays ? (folder) => harness(["check", first.run_dir, "--app", folder]) : evaluate;
  const correct = [first, ...Array.from({ length: replays ? REPLAYS : 0 }, () => onCopy(app, null, again))];
  const items = correct.flatMap((result) => result.items);
  const missed = faults.filter(
    (fault) => !onCopy(app, fault, again).items.some(({ id, status }) => status === "fail" && fault.items.includes(id)),
  );
  const failed = items.filter(({ status }) => status === "fail");
  const notes = [...missed.map(({ id }) => `missed ${id}`), ...new Set(failed.map(({ id }) => `falsely failed ${id}`))];
  const caught = faults.length - missed.length;
  console.log(`${app}: caught ${caught} of ${faults.length}${notes.map((note) => `; ${note}`).join("")}`);
  const unverified = items.filter(({ status }) => status === "unverified").length;
  return { caught, faults: faults.length, failed: failed.length, unverified, graded: items.length };
}

const unknown = chosen.find((name) => !apps.includes(name));
if (unknown) quit(`there is no app "${unknown}"; there are: ${apps.join(", ")}`);
const results = (chosen.length ? chosen : apps).map(measure);
/** @type {(key: keyof (typeof results)[0]) => number} */
const sum = (key) => results.reduce((total, result) => total + result[key], 0);
/** @type {(part: number, whole: number) => string} */
const rate = (part, whole) => `${((100 * part) / whole).toFixed(1)}% (${part} of ${whole})`;
console.log(`catch rate       ${rate(sum("caught"), sum("faults"))}`);
console.log(`false-fail rate  ${rate(sum("failed"), sum("graded"))}`);
console.log(`unverified       ${rate(sum("unverified"), sum("graded"))}`);
