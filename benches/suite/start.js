// From starting an MCP server to a first result from a page.

import assert from "node:assert/strict";
import { todomvc } from "../kit/apps.js";
import { harnessMcp, playwrightMcp } from "../kit/drivers.js";
import { interleave, using } from "../kit/measure.js";
import { faster } from "../kit/rows.js";
import { serveFolder } from "../kit/serve.js";

/**
 * @template {{ close(): unknown }} T
 * @param {() => Promise<T>} open
 * @param {(server: T) => Promise<string>} ask
 */
const firstResult = (open, ask) => () => {
  const began = performance.now();
  return using(open(), async (server) => {
    assert.match(await ask(server), /VanillaJS • TodoMVC/);
    return performance.now() - began;
  });
};

export default () =>
  using(serveFolder(todomvc("vanillajs")), async ({ url }) => {
    const samplers = [
      // Playwright's navigation takes a snapshot too.
      firstResult(
        () => harnessMcp(url),
        (server) => server.run('page.goto("/"); page.title(); page.snapshot();'),
      ),
      firstResult(playwrightMcp, (server) => server.call("browser_navigate", { url })),
    ];
    const [ours, theirs] = await interleave(samplers, { warmUp: true });
    return [faster("Process start to a first result from a page", ours, { peer: "Playwright MCP", theirs, factor: 2 })];
  });
