// Seeded random patches, insertions and removals. Whatever is refused must be refused in so many words.

let seed = store.seed ?? 1;
const pick = (items) => {
  seed = (seed * 48271) % 2147483647;
  return items[seed % items.length];
};
const keys = ["color", "top", "text", "style.color", "style", "a.b", "0", "1.x", "class", "--x", "name"];
const values = [
  null,
  null,
  1,
  -2.5,
  true,
  "é",
  "a b",
  "",
  "'\"<{;",
  "x\ny",
  [1, [2]],
  { a: null, top: 1 },
  { code: "f()" },
];
const props = () => ({ [pick(keys)]: pick(values), [pick(keys)]: pick(values) });
const writes = [
  (node) => node.patch(props()),
  (node) => node.patch(props()),
  (node) => tree.insert(pick(["b", "li", "br"]), { parent: node, props: props() }),
  (node) => tree.insert(pick(["i", "p"]), { before: node }),
  (node) => node.parent && tree.remove(node),
];

for (let step = 0; step < 300; step++) {
  const node = pick([...tree.walk()]);
  void node.props;
  try {
    pick(writes)(node);
  } catch (error) {
    if (!/cannot (insert|remove)/.test(error.message)) throw error;
  }
}
