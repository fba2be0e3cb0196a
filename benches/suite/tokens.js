// What a conversation resends to get through the contract: one program against one action a call. Each request holds
// the tools and all the calls and results before it. No prompt, prose or reasoning is counted on either side.

import assert from "node:assert/strict";
import { todomvc } from "../kit/apps.js";
import { HELD, isSeen, program, STEPS } from "../kit/contract.js";
import { harnessMcp, playwrightMcp } from "../kit/drivers.js";
import { using } from "../kit/measure.js";
import { BYTES_A_TOKEN } from "../kit/model.js";
import { less } from "../kit/rows.js";
import { serveFolder } from "../kit/serve.js";

/** @typedef {Awaited<ReturnType<typeof playwrightMcp>>} Server */
/** @typedef {[name: string, input: Record<string, unknown>]} Call */

/**
 * Counts the first request, and the one that follows each call.
 * @param {Server} server
 */
function conversation(server) {
  let bytes = server.schemaBytes;
  const sent = { requests: 1, tokens: bytes / BYTES_A_TOKEN };
  const call = async (/** @type {Call} */ ...call) => {
    const result = await server.call(...call);
    bytes += Buffer.byteLength(JSON.stringify(call) + result);
    sent.requests += 1;
    sent.tokens += bytes / BYTES_A_TOKEN;
    return result;
  };
  return { sent, call };
}

/**
 * An action's result shows what changed, so a look costs a call only after a page load.
 * @param {Exclude<import("../kit/contract.js").Step, { do: "see" }>} step
 * @param {string} url
 * @returns {Call[]}
 */
function actions(step, url) {
  switch (step.do) {
    case "goto":
    case "reload":
      return [
        ["browser_navigate", { url }],
        ["browser_snapshot", {}],
      ];
    case "enter":
      return [["browser_type", { target: step.on.css, text: step.text, submit: true }]];
    case "hover":
      return [["browser_hover", { target: step.on.css }]];
    default:
      return [["browser_click", { target: step.on.css, ...(step.do === "dblclick" && { doubleClick: true }) }]];
  }
}

/** @param {string} url */
const oneActionACall = (url) =>
  using(playwrightMcp(), async (server) => {
    const { sent, call } = conversation(server);
    for (const step of STEPS) {
      if (step.do === "see") {
        assert.match(await server.call("browser_evaluate", { function: `() => ${isSeen(step)}` }), /Result\ntrue/);
      } else {
        for (const action of actions(step, url)) await call(...action);
      }
    }
    return sent;
  });

/**
 * A look at the page with an item on it comes first, as it would for a model that has to write the locators.
 * @param {string} url
 */
const oneProgram = (url) =>
  using(harnessMcp(url, "evaluator"), async (server) => {
    const { sent, call } = conversation(server);
    const { name } = server.tools[0];
    const look = `page.goto("/"); page.getByRole("textbox").fill("Tea"); page.keyboard.press("Enter"); page.snapshot();
page.getByText("Tea").hover(); page.locator(".destroy").click();`;
    assert.match(await call(name, { program: look }), /Tea/);
    assert.match(await call(name, { program: program(url) }), new RegExp(HELD));
    return sent;
  });

export default () =>
  using(serveFolder(todomvc("vanillajs")), async ({ url }) => {
    const [ours, theirs, peer] = [await oneProgram(url), await oneActionACall(url), "Playwright MCP"];
    return [
      less("Requests for the contract", ours.requests, {
        peer,
        theirs: theirs.requests,
        percent: 75,
        unit: "requests",
      }),
      less("Input for the contract", ours.tokens, { peer, theirs: theirs.tokens, percent: 60, unit: "tokens" }),
    ];
  });
