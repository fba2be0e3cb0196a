// CSS selectors as Playwright reads them: through shadow roots, and with `text=`, XPath, `>>`, `:has-text` and `:visible`.

import { holdsText, inDocumentOrder, isVisible, queryDeep, shadowRootsIn, textOf, textTest } from "./dom.js";
import { Fault } from "./natives.js";

/** @import { Scope } from "./dom.js" */
/** @import { Step } from "./protocol" */

const EXTENSION = /^:(?:(has-text|text-is|text|contains)\(\s*(?:"(.*)"|'(.*)'|(.*?))\s*\)|visible)$/s;
const HAS_EXTENSION = /:(has-text|text-is|text|contains)\(|:visible\b/;

/**
 * Cuts a selector before and after each match of `separator` that stands outside brackets and quotes.
 * @param {string} selector
 * @param {RegExp} separator Sticky.
 * @returns {string[]} Parts and separators in turn.
 */
function cut(selector, separator) {
  const pieces = [];
  let [start, depth, quoteMark] = [0, 0, ""];
  for (let at = 0; at < selector.length; at++) {
    const char = selector[at];
    separator.lastIndex = at;
    const found = depth === 0 && !quoteMark ? separator.exec(selector) : null;
    if (found) {
      pieces.push(selector.slice(start, at), found[0]);
      start = at + found[0].length;
      at = start - 1;
    } else if (char === "\\") at++;
    else if (quoteMark) quoteMark = char === quoteMark ? "" : quoteMark;
    else if (char === '"' || char === "'") quoteMark = char;
    else if ("([".includes(char)) depth++;
    else if (")]".includes(char)) depth--;
  }
  return [...pieces, selector.slice(start)];
}

/** @param {string} selector @param {RegExp} separator */
const partsOf = (selector, separator) =>
  cut(selector, separator).flatMap((piece, index) => (index % 2 ? [] : piece.trim()));

/** Turns the engines that a selector names into steps. @param {string} selector @returns {Step[]} */
export function stepsOfSelector(selector) {
  return partsOf(selector, />>/y).map((part) => {
    const [, engine, body] = /^(?:(text|css|xpath|nth|id|data-testid|visible|role)=)?(.*)$/s.exec(part) ?? [];
    const quoted = /^(["'])(.*)\1$/s.exec(body)?.[2];
    const regex = /^\/(.*)\/([a-z]*)$/s.exec(body);
    if (engine === "text" && regex) return { by: "text", text: { source: regex[1], flags: regex[2] } };
    if (engine === "text" || (!engine && quoted)) return { by: "text", text: quoted ?? body, exact: !!quoted };
    if (engine === "nth") return { by: "nth", index: Number(body) };
    if (engine === "visible") return { by: "filter", visible: body === "true" };
    if (engine === "role") throw new Fault("usage", "write getByRole(role, { name }) in place of a role= selector");
    if (engine === "id" || engine === "data-testid") {
      return { by: "attribute", name: engine, text: quoted ?? body, exact: true };
    }
    return { by: "css", css: engine === "xpath" ? part : body };
  });
}

/** @param {string} compound Such as `li.done:has-text("milk")`. @returns {(element: Element) => boolean} */
function compoundTest(compound) {
  /** @type {((element: Element) => boolean)[]} */
  const tests = [];
  let css = "";
  const [head, ...rest] = cut(compound, /:/y);
  for (const piece of [head, ...rest.flatMap((text, index) => (index % 2 ? `:${text}` : []))]) {
    const extension = EXTENSION.exec(piece);
    const nested = HAS_EXTENSION.test(piece) && /^:(has|not)\((.*)\)$/s.exec(piece);
    if (nested) {
      const inner = nested[2];
      tests.push(nested[1] === "has" ? (at) => queryCss(at, inner).length > 0 : (at) => !compoundTest(inner)(at));
    } else if (!extension) css += piece;
    else if (!extension[1]) tests.push(isVisible);
    else {
      const matches = textTest(extension[2] ?? extension[3] ?? extension[4], extension[1] === "text-is");
      const has = (/** @type {Element} */ element) => holdsText(element) && matches(textOf(element));
      tests.push(extension[1].startsWith("text") ? (at) => has(at) && ![...at.children].some(has) : has);
    }
  }
  return (element) => element.matches(css || "*") && tests.every((test) => test(element));
}

/** @param {Scope} from @param {string} combinator @returns {Element[]} */
function related(from, combinator) {
  if (combinator === "") return queryDeep(from, "*");
  if (!(from instanceof Element)) return combinator === ">" ? [...from.children] : [];
  if (combinator === ">") return [...from.children, ...(from.shadowRoot?.children ?? [])];
  const later = [];
  for (let next = from.nextElementSibling; next; next = combinator === "~" ? next.nextElementSibling : null) {
    later.push(next);
  }
  return later;
}

/** Follows one selector a compound at a time. @param {Scope} scope @param {string} selector */
function walkSelector(scope, selector) {
  const pieces = ["", ...cut(selector.replace(/^:scope\s*/, ""), /\s*[>+~]\s*|\s+/y)];
  let found = [scope];
  for (let at = 0; at < pieces.length; at += 2) {
    if (!pieces[at + 1]) continue;
    const reached = new Set(found.flatMap((from) => related(from, pieces[at].trim())));
    found = [...reached].filter(compoundTest(pieces[at + 1]));
  }
  return found.filter((node) => node instanceof Element);
}

/** @param {Scope} scope @param {string} path */
function queryXPath(scope, path) {
  const relative = scope !== document && path.startsWith("/") ? `.${path}` : path;
  const result = document.evaluate(relative, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  const nodes = Array.from({ length: result.snapshotLength }, (_, index) => result.snapshotItem(index));
  return nodes.filter((node) => node instanceof Element);
}

/** The elements within a scope that a selector matches. @param {Scope} scope @param {string} css @returns {Element[]} */
export function queryCss(scope, css) {
  try {
    if (/^(xpath=|\(*\/\/|\.\.)/.test(css)) return queryXPath(scope, css.replace(/^xpath=/, ""));
    const selectors = partsOf(css, /,/y);
    if (HAS_EXTENSION.test(css) || /^(:scope\s*)?([+~]|$)/.test(css) || shadowRootsIn(scope).length) {
      return inDocumentOrder(selectors.flatMap((selector) => walkSelector(scope, selector)));
    }
    const scoped = selectors.map((one) => (scope === document || one.includes(":scope") ? one : `:scope ${one}`));
    return [...scope.querySelectorAll(scoped.join(", "))];
  } catch (error) {
    if (error instanceof DOMException) throw new Fault("usage", `${JSON.stringify(css)} is not a valid selector`);
    throw error;
  }
}
