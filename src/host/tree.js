// A node is a small handle into the columns of its file, which are fetched in bulk when they are first read.

/** @typedef {{ kinds: ArrayLike<string>, names: string[], lines: number[], parents: (number | null)[] }} Columns */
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

  /** One edition of a file. Its arrays are indexed by node number. */
  class SourceFile {
    /** @type {Columns | undefined} Unset while they are out of date. */
    columns;
    /** @type {Columns | undefined} A removed node keeps its cells, so that a list of nodes can still be searched. */
    #known;
    /** @type {number[]} The numbers in file order, as of `columns`. */
    order = [];
    /** @type {number[][] | undefined} */
    #children;
    /** @type {unknown[] | undefined} */
    #props;
    /** @type {TreeNode[]} */
    handles = [];
    /** @type {boolean[]} */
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
    /** Returns `columns`, up to date. */
    fetch() {
      if (this.columns) return this.columns;
      const { numbers, isRenumbered, ...rows } = call({ op: "outline", id: this.id(0) });
      /** @type {any} */
      let columns = rows;
      if (isRenumbered || this.#known) {
        const known = this.#known ?? { kinds: [], names: [], lines: [], parents: [] };
        columns = { ...known, kinds: Array.from(known.kinds) };
        for (const name of Object.keys(rows)) {
          for (let row = 0; row < numbers.length; row++) columns[name][numbers[row]] = rows[name][row];
        }
      }
      this.order = numbers;
      this.columns = this.#known = /** @type {Columns} */ (columns);
      return this.columns;
    }
    /** @param {number} number */
    children(number) {
      if (!this.#children) {
        const { parents } = this.fetch();
        this.#children = [];
        for (const child of this.order) {
          this.#children[child] = [];
          if (parents[child] !== null) this.#children[parents[child]].push(child);
        }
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
      const { kinds, names, parents } = this.fetch();
      const { order } = this;
      const listed = call({ op: "allProps", id: this.id(0) });
      /** @type {any[]} */
      const props = [];
      for (let row = 0; row < order.length; row++) {
        const number = order[row];
        const parent = parents[number];
        props[number] = parent !== null && kinds[number] === "j" ? props[parent]?.[names[number]] : listed[row];
      }
      return props;
    }
    /** @param {Change} change */
    update({ touched, removed, reshaped, notes: news }) {
      for (const note of news) notes.add(note);
      for (const number of removed) this.removed[number] = true;
      if (this.#props) for (const number of touched) this.#props[number] = undefined;
      if (reshaped) this.columns = this.#children = undefined;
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
      return KINDS[(this.#file.columns ?? this.#file.fetch()).kinds[this.#number]];
    }
    get name() {
      return (this.#file.columns ?? this.#file.fetch()).names[this.#number];
    }
    get line() {
      return (this.#file.columns ?? this.#file.fetch()).lines[this.#number];
    }
    get props() {
      return this.#file.props(this.#number);
    }
    /** @returns {TreeNode | null} */
    get parent() {
      const parent = (this.#file.columns ?? this.#file.fetch()).parents[this.#number];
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
      const { kinds } = file.fetch();
      const { order, handles, removed } = file;
      for (let row = 0, count = order.length; row < count; row++) {
        const number = order[row];
        if ((letter && kinds[number] !== letter) || removed[number]) continue;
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
