// `Locator`: a chain of steps that is sent to the host with each call, and followed there afresh.

/** @import { Call, Kit } from "../../script/kit" */
/** @import { Point, Rect } from "../../browser/page/protocol" */
/** @typedef {Record<string, any>} Options Playwright's options of a call. Those that mean nothing here are ignored. */
/** @typedef {string | RegExp} Wording */

/** The steps of each locator, out of the program's reach. @type {WeakMap<object, object[]>} */
const chains = new WeakMap();

/** @param {unknown} value @returns {object[] | undefined} Undefined for what is no locator. */
export const chainOf = (value) => chains.get(/** @type {object} */ (value));

/** Text or a regular expression, as the host takes it. @param {unknown} text @returns {unknown} */
export function pattern(text) {
  if (Array.isArray(text)) return text.map(pattern);
  if (text instanceof RegExp) return { source: text.source, flags: text.flags };
  return typeof text === "number" ? String(text) : text;
}

/** @param {unknown} value @param {string} what */
function requireChain(value, what) {
  const chain = chainOf(value);
  if (!chain) throw new TypeError(`${what} must be a locator`);
  return chain;
}

/**
 * The steps of a locator that is combined with another, from the frame that both must be in.
 * @param {unknown} value
 * @param {object} outer
 * @param {string} what
 */
function innerChain(value, outer, what) {
  const framesOf = (/** @type {object[]} */ chain) =>
    chain.slice(0, chain.findLastIndex((step) => Reflect.get(step, "by") === "frame") + 1);
  const chain = requireChain(value, what);
  const frames = framesOf(chain);
  if (frames.length && JSON.stringify(frames) !== JSON.stringify(framesOf(chainOf(outer) ?? []))) {
    throw new TypeError(`${what} must be in the same frame`);
  }
  return chain.slice(frames.length);
}

/** @param {unknown} file A path, or a name with `text`, `base64` or a `buffer`. */
function fileOf(file) {
  if (typeof file === "string") return { path: file };
  const { name, mimeType, text, base64, buffer } = /** @type {Options} */ (file);
  if (base64 !== undefined) return { name, mime: mimeType, base64 };
  const content = text ?? buffer;
  return { name, mime: mimeType, content: typeof content === "string" ? content : content && Array.from(content) };
}

const HINTS = {
  elementHandle: "the locator itself, or evaluate((element) => …)",
  dispatchEvent: "real input such as click, press or drag",
  page: "the global `page`",
  tap: "click()",
  setValue: "fill(text)",
  getText: "textContent()",
  length: "count()",
  map: "all().map(…)",
  forEach: "all().forEach(…)",
};

/** The two ways to call the host: for a value, and for an effect. @param {Call} call */
export const connect = (call) => ({
  /** @param {string} name @param {object | string} question @param {Options} [options] */
  ask: (name, question, options) => call({ name, timeout: options?.timeout, op: { ask: question } }),
  /** @param {string} name @param {object | string} deed @param {Options} [options] */
  send: (name, deed, options) => void call({ name, timeout: options?.timeout, op: { do: deed } }),
});

/** @param {Call} call @param {Kit} kit */
export function defineLocators(call, kit) {
  const { ask, send } = connect(call);
  /** @param {Finders} from @param {...object} steps */
  const extend = (from, ...steps) => new Locator([...(chainOf(from) ?? []), ...steps]);
  /** @param {Finders} from @param {string} name @param {Wording} text @param {boolean} [exact] */
  const byAttribute = (from, name, text, exact) => extend(from, { by: "attribute", name, text: pattern(text), exact });
  /** @param {Locator} on @param {string} name @param {object | string} action @param {Options} [options] */
  const act = (on, name, action, options) => send(name, { act: [chainOf(on), action] }, options);
  /** @param {Locator} on @param {string} name @param {object} query @param {Options} [options] */
  const read = (on, name, query, options) => ask(name, { read: [chainOf(on), query] }, options);
  /** @param {Locator} on @param {string} name @param {string} state @param {Options} [options] */
  const is = (on, name, state, options) => read(on, name, { read: "state", state }, options);

  /** @param {string} name @param {unknown} on @param {unknown} code @param {unknown} arg */
  function evaluate(name, on, code, arg) {
    const source = typeof code === "function" ? `(${kit.source(code)})` : code;
    const json = ask(name, { evaluate: { on, source, arg: JSON.stringify(arg) } });
    return json === null ? undefined : JSON.parse(json);
  }

  class Finders {
    /** @param {object[]} chain */
    constructor(chain) {
      chains.set(this, chain);
    }
    /** @param {string | Locator} css @param {Options} [options] @returns {Locator} */
    locator(css, options) {
      const found = extend(this, ...(chainOf(css) ?? [{ by: "css", css }]));
      return options ? found.filter(options) : found;
    }
    /** @param {string} role @param {Options} [options] */
    getByRole(role, options) {
      return extend(this, { by: "role", role, ...options, name: pattern(options?.name) });
    }
    /** @param {Wording} text @param {Options} [options] */
    getByText(text, options) {
      return extend(this, { by: "text", text: pattern(text), exact: options?.exact });
    }
    /** @param {Wording} text @param {Options} [options] */
    getByLabel(text, options) {
      return extend(this, { by: "label", text: pattern(text), exact: options?.exact });
    }
    /** @param {Wording} text @param {Options} [options] */
    getByPlaceholder(text, options) {
      return byAttribute(this, "placeholder", text, options?.exact);
    }
    /** @param {Wording} text @param {Options} [options] */
    getByTitle(text, options) {
      return byAttribute(this, "title", text, options?.exact);
    }
    /** @param {Wording} text @param {Options} [options] */
    getByAltText(text, options) {
      return byAttribute(this, "alt", text, options?.exact);
    }
    /** @param {Wording} id */
    getByTestId(id) {
      return byAttribute(this, "data-testid", id, true);
    }
    /** @param {string} css @returns {Finders} */
    frameLocator(css) {
      return this.locator(css).contentFrame();
    }
  }

  class Locator extends Finders {
    first() {
      return this.nth(0);
    }
    last() {
      return this.nth(-1);
    }
    /** @param {number} index @returns {Locator} */
    nth(index) {
      return extend(this, { by: "nth", index });
    }
    all() {
      return Array.from({ length: this.count() }, (_, index) => this.nth(index));
    }
    /** @param {Options} options @returns {Locator} */
    filter({ hasText, hasNotText, has, hasNot, ...rest }) {
      const texts = { hasText: pattern(hasText), hasNotText: pattern(hasNotText) };
      const inner = { has: has && innerChain(has, this, "has"), hasNot: hasNot && innerChain(hasNot, this, "hasNot") };
      return extend(this, { by: "filter", ...texts, ...inner, ...rest });
    }
    /** @param {string} [css] */
    closest(css) {
      return extend(this, { by: "closest", css });
    }
    /** @param {Locator} other */
    or(other) {
      return extend(this, { by: "or", other: innerChain(other, this, "the argument of or") });
    }
    /** @param {Locator} other */
    and(other) {
      return extend(this, { by: "and", other: innerChain(other, this, "the argument of and") });
    }
    contentFrame() {
      return new Finders([...(chainOf(this) ?? []), { by: "frame" }]);
    }

    /** @param {Options} [options] */
    click(options = {}) {
      act(this, "click", { click: options }, options);
    }
    /** @param {Options} [options] */
    dblclick(options) {
      act(this, "dblclick", { click: { ...options, clickCount: 2 } }, options);
    }
    /** @param {Options} [options] */
    hover(options = {}) {
      act(this, "hover", { hover: options }, options);
    }
    /** @param {Options} [options] */
    check(options) {
      this.setChecked(true, options);
    }
    /** @param {Options} [options] */
    uncheck(options) {
      this.setChecked(false, options);
    }
    /** @param {boolean} checked @param {Options} [options] */
    setChecked(checked, options = {}) {
      act(this, checked ? "check" : "uncheck", { setChecked: [checked, options] }, options);
    }
    /** @param {string} text @param {Options} [options] */
    fill(text, options) {
      act(this, "fill", { fill: pattern(text) }, options);
    }
    /** @param {Options} [options] */
    clear(options) {
      act(this, "clear", { fill: "" }, options);
    }
    /** @param {string} key @param {Options} [options] */
    press(key, options) {
      act(this, "press", { keys: options?.delay ? { hold: [key, options.delay] } : { press: key } }, options);
    }
    /** @param {string} text @param {Options} [options] */
    pressSequentially(text, options) {
      act(this, "pressSequentially", { keys: { type: text } }, options);
    }
    /** @param {string} text @param {Options} [options] */
    type(text, options) {
      this.pressSequentially(text, options);
    }
    /** @param {unknown} wanted @param {Options} [options] */
    selectOption(wanted, options) {
      const choices = [wanted ?? []]
        .flat()
        .map((/** @type {any} */ one) =>
          typeof one === "object" ? (one.value ?? one.label ?? one.index) : String(one),
        );
      act(this, "selectOption", { select: choices }, options);
    }
    /** @param {unknown} files @param {Options} [options] */
    setInputFiles(files, options) {
      send("setInputFiles", { upload: [chainOf(this), [files].flat().map(fileOf)] }, options);
    }
    /** @param {Locator} target @param {Options} [options] */
    dragTo(target, options) {
      const ends = { from: options?.sourcePosition, to: options?.targetPosition };
      act(this, "dragTo", { dragTo: { target: requireChain(target, "the target of dragTo"), ...ends } }, options);
    }
    /** @param {Point[]} path @param {Options} [options] */
    drag(path, options) {
      act(this, "drag", { drag: path }, options);
    }
    /** @param {Options} [options] */
    focus(options) {
      act(this, "focus", "focus", options);
    }
    /** @param {Options} [options] */
    blur(options) {
      act(this, "blur", "blur", options);
    }
    /** @param {Options} [options] */
    selectText(options) {
      act(this, "selectText", { keys: { press: "ControlOrMeta+a" } }, options);
    }
    /** @param {Options} [options] */
    scrollIntoViewIfNeeded(options) {
      act(this, "scrollIntoViewIfNeeded", "reveal", options);
    }

    /** @returns {number} */
    count() {
      return read(this, "count", { read: "count" });
    }
    /** @param {string} name @param {Options} [options] */
    getAttribute(name, options) {
      return read(this, "getAttribute", { read: "attribute", name }, options);
    }
    /** @param {Options} [options] */
    waitFor({ state = "visible", timeout } = {}) {
      const matcher = { to: "be", state: state === "detached" ? "attached" : state };
      send("waitFor", { waitFor: { locator: chainOf(this), matcher, negated: state === "detached" } }, { timeout });
    }
    /** @param {unknown} code @param {unknown} [arg] */
    evaluate(code, arg) {
      return evaluate("evaluate", { one: chainOf(this) }, code, arg);
    }
    /** @param {unknown} code @param {unknown} [arg] */
    evaluateAll(code, arg) {
      return evaluate("evaluateAll", { all: chainOf(this) }, code, arg);
    }
    /** @param {Point} at */
    pixel(at) {
      return ask("pixel", { pixel: [chainOf(this), at] });
    }
    /** @param {Rect} [region] */
    pixels(region) {
      const [id, hash] = ask("pixels", { pixels: [chainOf(this), region] });
      const find = (/** @type {string} */ colour) => ask("pixels", { findColour: [id, colour] });
      /** @type {PropertyDescriptorMap} */
      const methods = {
        count: { value: (/** @type {string} */ colour) => find(colour)[0] },
        bounds: { value: (/** @type {string} */ colour) => find(colour)[1] },
      };
      return Object.defineProperties({ hash }, methods);
    }
    /** @returns {string} */
    snapshot() {
      return ask("snapshot", { snapshot: chainOf(this) });
    }
    ariaSnapshot() {
      return this.snapshot();
    }
    screenshot() {
      send("screenshot", { screenshot: { element: chainOf(this) } });
    }
    source() {
      /** @type {{ id: string, path: string, line: number }[]} */
      const found = ask("source", { source: chainOf(this) });
      // The node is left out of what is printed, which it would swamp.
      const withNode = (/** @type {(typeof found)[0]} */ { id, path, line }) =>
        Object.defineProperty({ path, line }, "node", { get: () => Reflect.get(globalThis, "tree")?.get(id) });
      return found.map(withNode);
    }
    [kit.show]() {
      return "a locator, which does nothing until it is used; snapshot(), count() or allTextContents() show what it finds";
    }
  }

  const READS = {
    textContent: "text",
    innerText: "innerText",
    innerHTML: "html",
    allTextContents: "texts",
    allInnerTexts: "innerTexts",
    inputValue: "value",
    boundingBox: "box",
  };
  /** @param {string} name @param {(on: Locator, options?: Options) => unknown} body */
  const addMethod = (name, body) =>
    Object.defineProperty(Locator.prototype, name, {
      /** @this {Locator} @param {Options} [options] */
      value(options) {
        return body(this, options);
      },
    });
  for (const [name, what] of Object.entries(READS))
    addMethod(name, (on, options) => read(on, name, { read: what }, options));
  for (const state of ["Visible", "Hidden", "Enabled", "Disabled", "Editable", "Checked"]) {
    addMethod(`is${state}`, (on, options) => is(on, `is${state}`, state.toLowerCase(), options));
  }
  kit.guard("locator", Locator.prototype, HINTS);
  return { Finders, evaluate };
}
