// Makes `Math.random` repeatable.

/** @param {number} seed Differs from one document to the next, so that ids do not collide after a reload. */
export function seedRandom(seed) {
  let [a, b, c, counter] = [0x9e3779b9, seed | 0, 0x243f6a88, 1];
  // The small fast chaotic generator, sfc32.
  const word = () => {
    const result = (a + b + counter++) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + result) | 0;
    return result >>> 0;
  };
  for (let round = 0; round < 15; round++) word();
  // All 53 bits, since apps cut ids out of `toString(36)`.
  Math.random = () => ((word() >>> 5) * 2 ** 26 + (word() >>> 6)) / 2 ** 53;
}
