// @file src/App.tsx         (writes the lines up to `// @end` to that file)
// @edit src/theme.css       (old text, `// @with`, new text, `// @end`; the old text must match exactly once)
// A body that must hold the line `// @end` takes a tag: `// @file a.md <<X`, ended by `// @end X`.
{% if in_run %}
const git: { commit(message: string): string };
{% endif %}
/** The source as one document: CSS rules, HTML and JSX elements, JSON values. Writes change only the bytes concerned. */
const tree: {
  get(id): Node | null; walk(filter?: { glob?; kind? }): Iterable<Node>; patch(node, props); remove(node);
  insert(name, options: { parent: Node | string /* a file */; before?: Node; props? }): Node;
};
interface Node {
  id; kind: "rule" | "element" | "json"; path; line; parent: Node | null; children: Node[];
  name: string; // selector, tag or key
  props: object; // declarations, attributes (and `text`), or members; a computed JSX value is { code }
  /** Takes dot paths ("style.color") and sparse arrays; null removes. Skips what is invalid, and reports it. */
  patch(props);
}
