// From sending the end of a statement that throws to seeing the socket closed, as the model's server sees it.

import assert from "node:assert/strict";
import { soloBuild } from "../kit/builds.js";
import { median, RUNS, times } from "../kit/measure.js";
import { BYTES_A_TOKEN } from "../kit/model.js";
import { within } from "../kit/rows.js";

const REST = "store.unreached = true;\n".repeat(200);

export default async () => {
  const errors = times(RUNS, (n) => `throw new Error("fault ${n}");`);
  const turns = await soloBuild(errors.map((error) => ({ program: `${error}\n${REST}`, pace: 80 })));
  const delays = errors.map((error, n) => {
    const { sent, closed } = turns[n];
    assert.match(turns[n + 1].told, new RegExp(`fault ${n}`));
    return closed - sent[Math.ceil(error.length / BYTES_A_TOKEN) - 1];
  });
  return [within("The stream is closed after an error", median(delays), 300)];
};
