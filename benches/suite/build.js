// What a scripted build of three sprints shows: the tool that each role is sent, and the harness's own memory.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { sprintBuild } from "../kit/builds.js";
import { playwrightMcp } from "../kit/drivers.js";
import { using } from "../kit/measure.js";
import { less, within } from "../kit/rows.js";

const POLL_MS = 20;

/** Follows the kernel's high-water mark of one process's resident memory, which leaves out its children. Linux only. */
function memoryGauge() {
  const gauge = {
    megabytes: 0,
    /** @param {number} pid */
    async watch(pid) {
      const status = await readFile(`/proc/${pid}/status`, "utf8").catch(() => "");
      const kibibytes = status.match(/VmHWM:\s*(\d+)/)?.[1];
      if (!kibibytes) return;
      gauge.megabytes = (Number(kibibytes) * 1024) / 1e6;
      setTimeout(gauge.watch, POLL_MS, pid);
    },
  };
  return gauge;
}

export default async () => {
  const gauge = memoryGauge();
  const { turns } = await sprintBuild({ sprints: 3, watch: gauge.watch });
  assert(gauge.megabytes > 0, "memory is read from /proc, which is missing");
  const theirs = await using(playwrightMcp(), async (server) => server.schemaBytes / 1000);
  const tools = new Map(turns.map(({ request }) => [request.model, request.tools]));
  const sizes = [...tools].map(([role, tool]) => ({ role, size: Buffer.byteLength(JSON.stringify(tool)) / 1000 }));
  const largest = Math.max(...sizes.map(({ size }) => size));
  return [
    ...sizes.map(({ role, size }) => within(`The ${role}'s tool description`, size, 9.5, "KB")),
    less("The largest tool description", largest, { peer: "Playwright MCP", theirs, percent: 50, unit: "KB" }),
    within("Peak memory in a scripted build of 3 sprints", gauge.megabytes, 40, "MB"),
  ];
};
