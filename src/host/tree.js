// A node is a small handle into the columns of its file, which are fetched in bulk when they are first read.

/** @typedef {{ numbers: number[], kinds: string, names: string[], lines: number[], parents: (number | null)[] }} Outline */
/** @typedef {{ inserted: string, touched: number[], removed: number[], reshaped: boolean, notes: string[] }} Change */

/** @type {Record<string, string>} */
const KINDS = { r: "rule", e: "element", j: "json" };

const ID = /^(.*)#(\d+)@(\w+)$/s;

/** The most notes that the end of a program lists. */
const MAX_NOTES = 20;

/** The deepest value that a patch can hold. */
const MAX_DEPTH = 32;

/** @type {(object: object, depth: number) => [string, unknown][]} */
const encodeMembers = (object, depth) =>
  Object.entries(object)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => [key, encode(value, depth + 1)]);

/**
 * A value as a `Patch` of tree/value.rs. Plain JSON would turn holes and NaN into null, which removes.
 * @type {(value: any, depth: number) => unknown}
 */
function encode(value, depth) {
  if (value === null) return "null";
  if (typeof value === "string") return { text: value };
  if (typeof value === "boolean") return { bool: value };
  if (typeof value === "number") return Number.isFinite(value) ? { number: value } : { invalid: String(value) };
  if (typeof value !== "object") return { invalid: `a ${typeof value}` };
  if (depth > MAX_DEPTH) return { invalid: "so deep a value" };
  if (value instanceof Date) return encode(value.toJSON(), depth);
  const members = encodeMembers(value, depth);
  if (!Array.isArray(value)) return { map: members };
  return members.length === value.length ? { list: members.map(([, item]) => item) } : { within: members };
}

/** @param {unknown} props */
function encodeProps(props) {
  if (typeof props !== "object" || props === null) throw new TypeError('tree: props are an object: { color: "red" }');
  return encodeMembers(props, 0);
}

/** @type {import("../script/kit").Shim} */
export default (call, kit) => {
  /** @type {Map<string, SourceFile>} */
  const files = new Map();
  /** @type {Set<string>} */
  const notes = new Set();

  /** One edition of a file. All but the outline is indexed by node number. */
  class SourceFile {
    /** @type {Outline | undefined} The latest that was fetched. */
    #outline;
    #isCurrent = false;
    /** @type {number[] | undefined} Where each node is in the outline, unless that is its number. */
    #rows;
    /** @type {number[][] | undefined} */
    #children;
    /** @type {unknown[] | undefined} */
    #props;
    /** @type {TreeNode[]} */
    handles = [];
    /** @type {Outline[]} For each removed node, the last outline that may have held it. */
    removed = [];

    /** @param {string} path @param {string} edition */
    constructor(path, edition) {
      this.path = path;
      this.edition = edition;
    }
    /** @param {number} number */
    id(number) {
      return `${this.path}#${number}@${this.edition}`;
    }
    /** @param {number} number */
    node(number) {
      this.handles[number] ??= new TreeNode(this, number);
      return this.handles[number];
    }
    get outline() {
      if (!this.#isCurrent) this.#outline = call({ op: "outline", id: this.id(0) });
      this.#isCurrent = true;
      return /** @type {Outline} */ (this.#outline);
    }
    /**
     * One of a node's columns. A removed node keeps what it had, so that a list of nodes can still be searched.
     * @type {<K extends keyof Outline>(column: K, number: number) => Outline[K][number]}
     */
    cell(column, number) {
      const former = this.removed[number];
      if (former) return former[column][former.numbers.indexOf(number)];
      const { numbers, [column]: cells } = this.outline;
      if (numbers[number] === number) return cells[number];
      if (!this.#rows) {
        this.#rows = [];
        for (let row = 0; row < numbers.length; row++) this.#rows[numbers[row]] = row;
      }
      return cells[this.#rows[number]];
    }
    /** @param {number} number */
    children(number) {
      if (!this.#children) {
        const { numbers, parents } = this.outline;
        this.#children = [];
        for (const child of numbers) this.#children[child] = [];
        for (const [row, parent] of parents.entries()) if (parent !== null) this.#children[parent].push(numbers[row]);
      }
      return (this.#children[number] ?? []).map((child) => this.node(child));
    }
    /** @param {number} number */
    props(number) {
      if (this.removed[number]) return {};
      this.#props ??= this.#allProps();
      this.#props[number] ??= call({ op: "props", id: this.id(number) });
      return this.#props[number];
    }
    #allProps() {
      const { numbers, kinds, names, parents } = this.outline;
      const listed = call({ op: "allProps", id: this.id(0) });
      /** @type {any[]} */
      const props = [];
      for (let row = 0; row < numbers.length; row++) {
        const parent = parents[row];
        props[numbers[row]] = kinds[row] === "j" && parent !== null ? props[parent]?.[names[row]] : listed[row];
      }
      return props;
    }
    /** @param {Change} change */
    update({ touched, removed, reshaped, notes: news }) {
      for (const note of news) notes.add(note);
      for (const number of removed) this.removed[number] = this.#outline ?? this.outline;
      if (this.#props) for (const number of touched) this.#props[number] = undefined;
      if (!reshaped) return;
      this.#isCurrent = false;
      this.#rows = this.#children = undefined;
    }
  }

  class TreeNode {
    #file;
    #number;

    /** @param {SourceFile} file @param {number} number */
    constructor(file, number) {
      this.#file = file;
      this.#number = number;
    }
    get id() {
      return this.#file.id(this.#number);
    }
    get path() {
      return this.#file.path;
    }
    get kind() {
      return KINDS[this.#file.cell("kinds", this.#number)];
    }
    get name() {
      return this.#file.cell("names", this.#number);
    }
    get line() {
      return this.#file.cell("lines", this.#number);
    }
    get props() {
      return this.#file.props(this.#number);
    }
    /** @returns {TreeNode | null} */
    get parent() {
      const parent = this.#file.cell("parents", this.#number);
      return typeof parent === "number" ? this.#file.node(parent) : null;
    }
    get children() {
      return this.#file.children(this.#number);
    }
    /** @param {unknown} props */
    patch(props) {
      this.#file.update(call({ op: "patch", id: this.id, props: encodeProps(props) }));
    }
    toJSON() {
      return { id: this.id, kind: this.kind, line: this.line, name: this.name, props: this.props };
    }
  }
  kit.guard("node", TreeNode.prototype, {
    remove: "tree.remove(node)",
    insert: "tree.insert(name, { parent: node })",
    selector: "node.name",
    tag: "node.name",
    text: "node.props.text",
    value: "node.props",
  });

  /** @type {(path: string, edition: string) => SourceFile} */
  function fileOf(path, edition) {
    const key = `${path}@${edition}`;
    const file = files.get(key) ?? new SourceFile(path, edition);
    files.set(key, file);
    return file;
  }

  /** @type {(node: unknown) => [SourceFile, number]} */
  function locate(node) {
    const [, path, number, edition] = ID.exec(String(node instanceof TreeNode ? node.id : node)) ?? [];
    if (!path)
      throw new TypeError(`tree: ${kit.format(node)} is neither a node nor an id; find nodes with tree.walk()`);
    return [fileOf(path, edition), Number(number)];
  }

  /** @param {unknown} node */
  function nodeOf(node) {
    const [file, number] = locate(node);
    return file.node(number);
  }

  /** @type {(listed: [string, string][], kind?: string) => Generator<TreeNode>} */
  function* nodesOf(listed, kind) {
    const letter = kind?.[0];
    for (const [path, edition] of listed) {
      const file = fileOf(path, edition);
      const { handles, removed } = file;
      const { numbers, kinds } = file.outline;
      for (let row = 0; row < numbers.length; row++) {
        const number = numbers[row];
        if ((letter && kinds[row] !== letter) || removed[number]) continue;
        handles[number] ??= new TreeNode(file, number);
        yield handles[number];
      }
    }
  }

  /** @type {(parent: unknown, before: unknown) => object} */
  function positionOf(parent, before) {
    const inFile = typeof parent === "string" && !ID.test(parent);
    if (!before) return inFile ? { inFile: parent } : { inside: nodeOf(parent).id };
    if (parent && !inFile && nodeOf(before).parent !== nodeOf(parent)) {
      throw new Error("tree: `before` is not a child of `parent`");
    }
    return { before: nodeOf(before).id };
  }

  kit.atEnd(() => {
    for (const note of [...notes].slice(0, MAX_NOTES)) kit.print(`tree: ${note}`);
    if (notes.size > MAX_NOTES) kit.print(`tree: and ${notes.size - MAX_NOTES} more`);
  });

  const tree = {
    /** @param {string} id */
    get: (id) => (ID.test(id) && call({ op: "contains", id }) ? nodeOf(id) : null),
    /** @param {string | { glob?: string, kind?: string }} filter */
    walk(filter = {}) {
      const { glob, kind } = typeof filter === "string" ? { glob: filter, kind: undefined } : filter;
      const listing = call({ op: "load", glob, kind });
      for (const note of listing.notes) notes.add(note);
      return nodesOf(listing.files, kind);
    },
    /** @type {(node: unknown, props: unknown) => void} */
    patch: (node, props) => nodeOf(node).patch(props),
    /** @type {(name: string, options?: { parent?: unknown, before?: unknown, props?: object }) => TreeNode} */
    insert(name, { parent, before, props = {} } = {}) {
      const position = positionOf(parent, before);
      /** @type {Change} */
      const change = call({ op: "insert", name: String(name), position, props: encodeProps(props) });
      const [file, number] = locate(change.inserted);
      file.update(change);
      return file.node(number);
    },
    /** @param {unknown} node */
    remove(node) {
      const [file, number] = locate(node);
      file.update(call({ op: "remove", id: file.id(number) }));
    },
  };
  const find = "[...tree.walk({ glob, kind })].filter(…)";
  return { tree: kit.guard("tree", tree, { find, findAll: find, query: find, select: find }) };
};
