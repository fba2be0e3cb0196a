// Source files in bulk.

import { times } from "./measure.js";

/** @type {((n: number, colour: string) => [string, string])[]} */
const KINDS = [
  (n, colour) => [
    `card-${n}.css`,
    `.card-${n} {\n  color: ${colour};\n  padding: 8px;\n}\n\n.card-${n} h2 {\n  margin: 0;\n}\n`,
  ],
  (n, colour) => [
    `Card${n}.tsx`,
    `export const Card${n} = ({ title }: { title: string }) => (
  <section className="card-${n}">
    <h2 style={{ color: "${colour}" }}>{title}</h2>
    <p>Card ${n}</p>
  </section>
);\n`,
  ],
  (n, colour) => [`theme-${n}.json`, `{\n  "name": "Theme ${n}",\n  "colors": { "brand": "${colour}" }\n}\n`],
];

/**
 * CSS, TSX and JSON files in turn, 50 to a folder, each of which uses the colour once.
 * @param {number} count
 * @returns {import("./folders.js").Files}
 */
export function project(count, colour = "#646cff") {
  const file = (/** @type {number} */ n) => {
    const [name, text] = KINDS[n % KINDS.length](n, colour);
    return [`src/part-${Math.floor(n / 50)}/${name}`, text];
  };
  return Object.fromEntries(times(count, file));
}
