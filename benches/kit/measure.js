// Clocks and medians.

/** Samples of each figure. */
export const RUNS = Number(process.env.RUNS ?? 9);
if (!Number.isInteger(RUNS) || RUNS < 1) throw new Error("RUNS must be a whole number, 1 or more");

/** Samples of work that takes seconds. */
export const FEW = Math.ceil(RUNS / 3);

/** Samples of work that is itself hundreds of like steps. */
export const FEWEST = Math.ceil(RUNS / 9);

/** @param {number[]} values */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * The milliseconds that `work` takes. `verify` gets its result once the clock has stopped.
 * @template T
 * @param {() => Promise<T>} work
 * @param {(result: T) => unknown} verify
 */
export async function timed(work, verify) {
  const began = performance.now();
  const result = await work();
  const took = performance.now() - began;
  await verify(result);
  return took;
}

/**
 * The median of each sampler. They take turns, and each round starts with the next, so that drift favours none.
 * @param {(() => Promise<number>)[]} samplers
 * @param {{ runs?: number, warmUp?: boolean }} [options] `warmUp` adds a first round that is not counted.
 */
export async function interleave(samplers, { runs = RUNS, warmUp = false } = {}) {
  const samples = samplers.map(() => /** @type {number[]} */ ([]));
  for (let round = warmUp ? -1 : 0; round < runs; round++) {
    for (const turn of samplers.keys()) {
      const index = (turn + Math.max(round, 0)) % samplers.length;
      const sample = await samplers[index]();
      if (round >= 0) samples[index].push(sample);
    }
  }
  return samples.map(median);
}

/**
 * Lends out something that must be closed.
 * @template {{ close(): unknown }} T
 * @template R
 * @param {T | Promise<T>} opening
 * @param {(opened: T) => Promise<R>} work
 */
export async function using(opening, work) {
  const opened = await opening;
  try {
    return await work(opened);
  } finally {
    await opened.close();
  }
}

/**
 * @template T
 * @param {number} count
 * @param {(index: number) => T} make
 */
export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
