// The source tree on large projects.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { folder } from "../kit/folders.js";
import { FEW, interleave, timed, times } from "../kit/measure.js";
import { harness } from "../kit/process.js";
import { within } from "../kit/rows.js";
import { project } from "../kit/project.js";

const [OLD, NEW] = ["#646cff", "#e11d48"];

const RECOLOUR = `for (const node of tree.walk()) {
  const props = JSON.stringify(node.props);
  if (props.includes("${OLD}")) node.patch(JSON.parse(props.replaceAll("${OLD}", "${NEW}")));
}`;

/** The first walk loads the files, and the second is timed. */
const WALK = `const walk = () => { let count = 0; for (const node of tree.walk()) if (node.name) count++; return count; };
const loaded = walk(), began = Date.now(), walked = walk();
JSON.stringify({ loaded, walked, took: Date.now() - began });`;

function recolour() {
  const dir = folder(project(2000, OLD));
  const verify = () => {
    for (const [path, text] of Object.entries(project(2000, NEW))) {
      assert.equal(readFileSync(join(dir, path), "utf8"), text);
    }
  };
  return timed(() => harness(["exec", dir], { input: RECOLOUR }), verify);
}

/** @param {string} dir */
async function walk(dir) {
  const output = await harness(["exec", dir], { input: WALK });
  const { loaded, walked, took } = JSON.parse(output.match(/\{.*\}/)?.[0] ?? output);
  assert.deepEqual([loaded, walked], [1e6, 1e6]);
  return took;
}

export default async () => {
  const sheet = times(1000, (n) => `.rule-${n} { margin: ${n}px; }\n`).join("");
  const million = folder(Object.fromEntries(times(1000, (n) => [`src/sheet-${n}.css`, sheet])));
  const [recoloured, walked] = await interleave([recolour, () => walk(million)], { runs: FEW });
  return [
    within("A colour replaced across 2,000 files, from process start to exit", recoloured, 1000),
    within("A walk of a million loaded nodes", walked, 1000),
  ];
};
