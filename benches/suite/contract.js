// The 10-item contract as one program, in browsers that are already open.

import assert from "node:assert/strict";
import { reactTodo, todomvc } from "../kit/apps.js";
import { HELD, isSeen, program, STEPS } from "../kit/contract.js";
import { agentBrowser, harnessMcp, playwrightCore, playwrightMcp } from "../kit/drivers.js";
import { folder } from "../kit/folders.js";
import { interleave, timed, using } from "../kit/measure.js";
import { faster } from "../kit/rows.js";
import { serveFolder } from "../kit/serve.js";

/** @typedef {{ name: string, factor: number, open(url: string): Promise<Contender> }} Peer */
/** @typedef {{ sample(): Promise<number>, close(): unknown }} Contender */

/** @param {() => Promise<string>} work */
const holding = (work) => () => timed(work, (result) => assert(result.includes(HELD), result));

/** @type {Peer["open"]} */
async function openHarness(url) {
  const { run, close } = await harnessMcp(url);
  return { sample: holding(() => run(program(url))), close };
}

/** @type {Peer} */
const CORE = {
  name: "playwright-core",
  factor: 2,
  async open(url) {
    const { page, close } = await playwrightCore();
    const contract = new Function("page", `return (async () => { ${program(url)} })()`);
    return { sample: holding(() => contract(page)), close };
  },
};

/** @type {Peer} */
const MCP = {
  name: "Playwright MCP's run-code",
  factor: 3,
  async open(url) {
    const { call, close } = await playwrightMcp();
    const code = `async (page) => { ${program(url)} }`;
    // The result also quotes the code, so only its first section counts.
    const result = async () => (await call("browser_run_code_unsafe", { code })).split("### Ran")[0];
    return { sample: holding(result), close };
  },
};

/** @type {Peer} */
const AGENT_BROWSER = {
  name: "agent-browser's batch",
  factor: 1,
  async open(url) {
    const { batch, close } = agentBrowser();
    const commands = STEPS.flatMap((step) => agentCommands(step, url));
    const verify = (/** @type {{ success: boolean }[]} */ results) =>
      assert.equal(results.filter((result) => result.success).length, commands.length);
    return { sample: () => timed(() => batch(commands), verify), close };
  },
};

/**
 * @param {import("../kit/contract.js").Step} step
 * @param {string} url
 */
function agentCommands(step, url) {
  switch (step.do) {
    case "goto":
      return [["open", url]];
    case "reload":
      return [["reload"]];
    case "enter":
      return [
        ["fill", step.on.css, step.text],
        ["press", "Enter"],
      ];
    case "see":
      return [["wait", "--fn", isSeen(step)]];
    default:
      return [[step.do, step.on.css]];
  }
}

/**
 * @param {string} app
 * @param {string} dir
 * @param {Peer[]} peers
 */
function race(app, dir, peers) {
  return using(serveFolder(dir), async ({ url }) => {
    const contenders = [];
    try {
      for (const open of [openHarness, ...peers.map((peer) => peer.open)]) contenders.push(await open(url));
      const samplers = contenders.map((contender) => contender.sample);
      const [ours, ...theirs] = await interleave(samplers, { warmUp: true });
      return peers.map(({ name, factor }, n) =>
        faster(`10-item contract, ${app}`, ours, { peer: name, theirs: theirs[n], factor }),
      );
    } finally {
      await Promise.all(contenders.map((contender) => contender.close()));
    }
  });
}

export default async () => [
  ...(await race("TodoMVC in plain JavaScript", todomvc("vanillajs"), [CORE, MCP, AGENT_BROWSER])),
  ...(await race("model-written React app", folder(await reactTodo()), [CORE])),
  ...(await race("TodoMVC in Backbone", todomvc("backbone"), [CORE])),
];
