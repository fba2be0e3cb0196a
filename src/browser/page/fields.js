// The part of filling, choosing and uploading that happens in the page.

import { comeToRest, controlOf, requireEnabled, requireVisible, reveal, unusable } from "./aim.js";
import { isFocused, quote, squeeze } from "./dom.js";
import { listSome } from "./explain.js";
import { describe } from "./names.js";
import { Fault, intercept, overhear } from "./natives.js";
import { checkedState, roleOf } from "./roles.js";

/** @import { Upload } from "./protocol" */

/** Inputs that take no typing. */
const PICKED = /^(color|date|time|datetime-local|month|range|week)$/;
const setInputValue = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value")?.set;

/** @param {Element} element @param {string} problem */
const misuse = (element, problem) => new Fault("usage", `${describe(element)} ${problem}`);

/** @param {Element} element */
function announceChange(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/** @param {Element} element */
export const isReadOnly = (element) =>
  element.hasAttribute("readonly") || element.getAttribute("aria-readonly") === "true";

/** @param {HTMLInputElement} input @param {string} text */
function pick(input, text) {
  const [before, value] = [input.value, input.type === "color" ? text.trim().toLowerCase() : text.trim()];
  // React ignores a value that is set through the element's own property.
  setInputValue?.call(input, value);
  if (input.value === value) return announceChange(input);
  setInputValue?.call(input, before);
  const limits =
    input.type === "range" ? ` from ${input.min || 0} to ${input.max || 100} in steps of ${input.step || 1}` : "";
  throw misuse(input, `is a ${input.type} input${limits} and does not take ${quote(text)}`);
}

/**
 * Focuses a field and selects what it holds.
 * @param {Element} element
 * @param {string} text
 * @returns {Promise<boolean>} Whether the text is still to be typed.
 */
export async function prepareFill(element, text) {
  const field = /** @type {HTMLElement} */ (controlOf(element));
  const isField = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  if (isField ? /^(button|checkbox|radio)$/.test(roleOf(field)) : !field.isContentEditable) {
    const instead = /combobox|listbox/.test(roleOf(field)) ? "; use selectOption" : "";
    throw misuse(field, `cannot be filled${roleOf(field) === "slider" ? "; use press or drag" : instead}`);
  }
  if (isField && field.type === "number" && Number.isNaN(Number(text))) {
    throw misuse(
      field,
      `is a number input and does not take ${quote(text)}; pressSequentially types it as a user would`,
    );
  }
  requireVisible(field);
  requireEnabled(field);
  if (isReadOnly(field)) throw unusable(field, "is read-only");
  await comeToRest(field);
  reveal(field);
  field.focus();
  if (field instanceof HTMLInputElement && PICKED.test(field.type)) {
    pick(field, text);
    return false;
  }
  if (!isField) getSelection()?.selectAllChildren(field);
  else if (isFocused(field)) field.select();
  else throw unusable(field, "does not take the focus; a dialog may be holding it");
  return true;
}

/** @param {Element} element */
export function focusOn(element) {
  const target = /** @type {HTMLElement} */ (element.localName === "label" ? controlOf(element) : element);
  target.focus();
}

/**
 * @param {Element} element
 * @param {(string | number)[]} choices Values or labels, or places in the list.
 * @returns {boolean} False when it is no `<select>`, and has to be opened and picked from.
 */
export function chooseNative(element, choices) {
  const select = controlOf(element);
  if (!(select instanceof HTMLSelectElement)) return false;
  requireVisible(select);
  requireEnabled(select);
  const options = [...select.options];
  const chosen = choices.map((choice) => {
    const byLabel = (/** @type {HTMLOptionElement} */ option) => squeeze(option.label) === squeeze(String(choice));
    const option =
      typeof choice === "number"
        ? options[choice]
        : (options.find((one) => one.value === choice) ?? options.find(byLabel));
    const known = () => listSome(options, 20, (one) => quote(squeeze(one.textContent ?? "")));
    if (!option)
      throw new Fault(
        "noMatch",
        () => `${describe(select)} has no option ${JSON.stringify(choice)}. It has ${known()}`,
      );
    requireEnabled(option);
    return option;
  });
  select.selectedIndex = -1;
  for (const option of select.multiple ? chosen : chosen.slice(0, 1)) option.selected = true;
  announceChange(select);
  return true;
}

/** @param {Element} element */
export function isChecked(element) {
  const state = checkedState(element) ?? checkedState(controlOf(element));
  if (state === undefined) throw misuse(element, "is not a checkbox, radio button or switch");
  return state === true;
}

/** @param {Element} element */
export function valueIn(element) {
  const field = controlOf(element);
  if (field.matches("input, textarea, select")) return /** @type {HTMLInputElement} */ (field).value;
  const value = element.getAttribute("aria-valuenow");
  if (value === null) throw misuse(element, "is not a field, so it has no value; read its text");
  return value;
}

/** The file input that last asked for a file. It need not be in the document. @type {HTMLInputElement | undefined} */
let chooser;

/** Notes which input a button opens. */
export function watchChoosers() {
  const note = (/** @type {unknown} */ target) => {
    if (target instanceof HTMLInputElement && target.type === "file") chooser = target;
  };
  overhear(["click"], (event) => note(event.composedPath()[0]));
  for (const [owner, name] of /** @type {const} */ ([
    [HTMLElement.prototype, "click"],
    [HTMLInputElement.prototype, "showPicker"],
  ])) {
    intercept(owner, name, (proceed, self) => {
      note(self);
      proceed();
    });
  }
}

/**
 * @param {Element | undefined} element Undefined for the input that was just opened by a click.
 * @param {Upload[]} files
 * @returns {boolean} False when the element has no file input, and has to be clicked to open one.
 */
export function giveFiles(element, files) {
  const input = element ? (element.querySelector("input[type=file]") ?? controlOf(element)) : chooser;
  chooser = undefined;
  if (!(input instanceof HTMLInputElement) || input.type !== "file") {
    if (element) return false;
    throw new Fault("notActionable", "it is not a file input, and a click on it asked for no file");
  }
  if (files.length > 1 && !input.multiple) throw misuse(input, "takes only one file");
  const transfer = new DataTransfer();
  for (const { name, mime, base64 } of files) {
    const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
    transfer.items.add(new File([bytes], name, { type: mime }));
  }
  input.files = transfer.files;
  announceChange(input);
  return true;
}
