// The first snapshot of a freshly loaded table. Ours folds the rows and says how many; Playwright's lists them all.

import assert from "node:assert/strict";
import { orderTable } from "../kit/apps.js";
import { harnessMcp, playwrightCore } from "../kit/drivers.js";
import { folder } from "../kit/folders.js";
import { FEW, interleave, timed, using } from "../kit/measure.js";
import { faster } from "../kit/rows.js";
import { serveFolder } from "../kit/serve.js";

const ROWS = 5000;

/** @param {string} url */
const race = (url) =>
  using(harnessMcp(url), ({ run }) =>
    using(playwrightCore(), ({ page }) => {
      const ours = async () => {
        await run('page.goto("/")');
        return timed(
          () => run("page.snapshot()"),
          (outline) => assert.match(outline, /Order 0.*4,?9\d\d more/s),
        );
      };
      const theirs = async () => {
        await page.goto(url);
        return timed(
          () => page.locator("body").ariaSnapshot(),
          (outline) => assert.match(outline, /Order 0.*Order 4999/s),
        );
      };
      return interleave([ours, theirs], { runs: FEW });
    }),
  );

export default async () => {
  const site = folder({ "index.html": `<!doctype html><title>Orders</title>${orderTable(ROWS)}` });
  const [ours, theirs] = await using(serveFolder(site), ({ url }) => race(url));
  return [faster("Snapshot of a 5,000-row table", ours, { peer: "playwright-core", theirs, factor: 10 })];
};
