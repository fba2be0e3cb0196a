// 100 saved checks against the same 100 as a Playwright Test suite, from process start to exit.

import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { reactTodo, todomvc } from "../kit/apps.js";
import { assertPassed } from "../kit/builds.js";
import { savedChecks, todoChecks } from "../kit/checks.js";
import { folder, own } from "../kit/folders.js";
import { FEWEST, interleave, timed, using } from "../kit/measure.js";
import { CHROME, harness, run } from "../kit/process.js";
import { faster } from "../kit/rows.js";
import { serveFolder } from "../kit/serve.js";

const CHECKS = 100;
const WORKERS = "--workers=2";

/**
 * @param {string} kind
 * @param {string} app
 * @param {Record<string, string>} env Tells `kit/playwright-test.js` where the app is.
 */
async function race(kind, app, env) {
  const saved = savedChecks(CHECKS);
  const config = { fullyParallel: true, reporter: "json", use: { launchOptions: { executablePath: CHROME } } };
  const tests = todoChecks(CHECKS).map((check) => check.test);
  const cwd = folder({
    "playwright.config.mjs": `export default ${JSON.stringify(config)};`,
    "todo.spec.mjs": `import { expect, test } from ${JSON.stringify(own("kit/playwright-test.js"))};\n${tests.join("")}`,
  });
  symlinkSync(own("node_modules"), join(cwd, "node_modules"));
  const [ours, theirs] = await interleave(
    [
      () =>
        timed(
          () => harness(["check", saved, `--app=${app}`, WORKERS, "--json"]),
          (output) => assertPassed(output, CHECKS),
        ),
      () =>
        timed(
          () => run(process.execPath, [own("node_modules/@playwright/test/cli.js"), "test", WORKERS], { cwd, env }),
          (output) => assert.equal(JSON.parse(output).stats.expected, CHECKS),
        ),
    ],
    { runs: FEWEST },
  );
  return faster(`Replay of ${CHECKS} checks, ${kind}`, ours, { peer: "Playwright Test", theirs, factor: 2 });
}

export default async () => {
  const [plain, served] = [todomvc("vanillajs"), folder(await reactTodo({ server: true }))];
  return [
    await using(serveFolder(plain), ({ url }) => race("static", plain, { APP_URL: url })),
    await race("with a server", served, { APP_DIR: served }),
  ];
};
