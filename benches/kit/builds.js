// Whole runs of `harness build` on a scripted model.

import assert from "node:assert/strict";
import { join } from "node:path";
import { reactTodo } from "./apps.js";
import { todoChecks } from "./checks.js";
import { folder } from "./folders.js";
import { times, using } from "./measure.js";
import { scriptedModel } from "./model.js";
import { HARNESS, harness, start } from "./process.js";

const RUBRIC = "name: plain\ncriteria:\n  - { id: quality, description: It is good., threshold: 6 }\n";
const LOOK = 'page.goto("/");\npage.snapshot();\npage.screenshot();\n';

/** @param {object} result */
const submit = (result) => ({ program: `submit(${JSON.stringify(result)})` });

/** @param {import("./folders.js").Files} files */
export const fileBlocks = (files) =>
  Object.entries(files)
    .map(([path, text]) => `// @file ${path}\n${text}\n// @end\n`)
    .join("");

export const GRADE = submit({ scores: { quality: { score: 8, reason: "Sound." } }, critique: "Plain." });

/**
 * Asserts that a command's `--json` result is a pass of this many items.
 * @param {string} output
 * @param {number} count
 */
export function assertPassed(output, count) {
  /** @type {{ status: string, items: { status: string }[] }} */
  const { status, items } = JSON.parse(output);
  assert.deepEqual([status, items.filter((item) => item.status === "pass").length], ["passed", count], output);
}

/**
 * The generator alone gives these replies and hands over. The turn after each holds its result and ends its time.
 * @param {import("./model.js").Reply[]} replies
 * @param {string[]} flags
 */
export function soloBuild(replies, flags = []) {
  const handOver = { program: `fs.write("index.html", "<h1>Done</h1>");\n${submit({ summary: "Done." }).program}` };
  return using(scriptedModel({ generator: [...replies, handOver] }), async (model) => {
    const args = ["build", "a page", "--mode=solo", "--stack=plain HTML", `--dir=${folder()}`];
    await harness([...args, ...model.flags, ...flags], { exits: [3] });
    assert.equal(model.turns.length, replies.length + 1);
    return model.turns;
  });
}

/**
 * Plans, builds and proves the React to-do app, with screenshots and new checks in each sprint.
 * @param {{ sprints?: number, items?: number, watch?: (pid: number) => void }} options `watch` gets the process.
 */
export async function sprintBuild({ sprints = 1, items: count = 5, watch } = {}) {
  const checks = todoChecks(count * sprints);
  const features = times(sprints, (n) => ({ id: `F${n}`, title: `Part ${n}`, stories: ["I keep a list."] }));
  const plan = features.map(({ id, title }) => ({ title, features: [id] }));
  const app = fileBlocks(await reactTodo());
  /** @type {Record<string, import("./model.js").Reply[]>} */
  const script = {
    planner: [submit({ name: "To-do", overview: "A list.", design: "Plain.", features, sprints: plan })],
    generator: [],
    evaluator: [],
  };
  for (const [n, feature] of features.entries()) {
    const own = checks.slice(count * n, count * (n + 1));
    const items = own.map(({ id, behavior }) => ({ id, feature: feature.id, kind: "action", behavior }));
    const change = `${n ? "" : app}fs.write("notes/${n}.md", "Part ${n}");\n`;
    script.generator.push(submit({ approach: "One page.", items }), { program: change + LOOK });
    script.generator.push(submit({ summary: `Part ${n} is built.` }));
    script.evaluator.push(submit({ agree: true }), { program: LOOK + own.map((it) => it.source).join("") }, GRADE);
  }
  return using(scriptedModel(script), async (model) => {
    const [dir, rubric] = [folder(), join(folder({ "plain.yaml": RUBRIC }), "plain.yaml")];
    const flags = [`--dir=${dir}`, `--rubric=${rubric}`, "--stack=plain HTML", "--no-ai-features", "--json"];
    const began = performance.now();
    const { child, output } = start(HARNESS, ["build", "a to-do list", ...flags, ...model.flags]);
    if (child.pid) watch?.(child.pid);
    assertPassed(await output, checks.length);
    return { dir, took: performance.now() - began, turns: model.turns };
  });
}
