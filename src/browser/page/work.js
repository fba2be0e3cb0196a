// Keeps count of what the page has begun and not finished, and tells one-off work from loops that never end.

import { intercept, overhear, real, tell } from "./natives.js";

/** Work that is begun again this soon after it ended, with no input between, is a turn of a loop. */
const LOOP_GAP_MS = 50;

export const activity = {
  lastInput: 0,
  /** How many have been begun. */
  operations: 0,
  lastScroll: Number.NEGATIVE_INFINITY,
  /** Set while a turn of a loop runs, since what it begins belongs to the loop. */
  inLoop: false,
  /** An observer was added, and is only called at the next frame. */
  awaitsFrame: false,
};

/** @type {Map<string, { at: number, turn: number }>} */
const lastEnded = new Map();

/** How many times in a row work like this has just run. @param {string} signature */
export function turnOf(signature) {
  const last = lastEnded.get(signature);
  return last && last.at > activity.lastInput && real.now() - last.at < LOOP_GAP_MS ? last.turn + 1 : 0;
}

/** @param {string} signature @param {number} turn */
export function noteEnded(signature, turn) {
  if (lastEnded.size > 500) lastEnded.clear();
  lastEnded.set(signature, { at: real.now(), turn });
}

/** @type {Set<{ began: number }>} */
const operations = new Set();
let wake = () => {};

/**
 * @param {string} [signature] Given for requests, where a long poll must not be waited for.
 * @returns {() => void} To be called when the operation is over.
 */
function begin(signature) {
  const turn = signature ? turnOf(signature) : 0;
  const operation = { began: real.now() };
  activity.operations++;
  if (turn < 2 && !activity.inLoop) operations.add(operation);
  return () => {
    // A request that was held open and is then made again is a long poll from its second turn.
    if (signature) noteEnded(signature, real.now() - operation.began > 500 ? turn + 1 : turn);
    operations.delete(operation);
    wake();
  };
}

/** Whether a request, a read or a transaction younger than `age` is under way. @param {number} age */
export function isOperating(age) {
  const since = real.now() - age;
  for (const { began } of operations) if (began > since) return true;
  return false;
}

/** Resolves when an operation ends, or after `limit`. @param {number} limit @returns {Promise<void>} */
export const operationEnded = (limit) =>
  new Promise((resolve) => {
    wake = resolve;
    real.setTimeout(resolve, limit);
  });

/** @param {unknown} resource @param {string} [method] */
const requestSignature = (resource, method = "GET") =>
  `${method} ${String(resource instanceof Request ? resource.url : resource).split("?")[0]}`;

/** @param {object | undefined} owner @param {string[]} names Methods that return a promise. */
function watchPromises(owner, names) {
  for (const name of names) intercept(owner, name, (proceed) => proceed().finally(begin()));
}

/** @param {EventTarget} target @param {string[]} types @param {() => void} end */
function endOn(target, types, end) {
  for (const type of types) target.addEventListener(type, end, { once: true });
}

function watchRequests() {
  intercept(globalThis, "fetch", (proceed, _, [resource, options]) =>
    proceed().finally(begin(requestSignature(resource, options?.method))),
  );
  watchPromises(Response.prototype, ["json", "text", "blob", "arrayBuffer", "formData"]);
  /** @type {WeakMap<XMLHttpRequest, string>} */
  const opened = new WeakMap();
  intercept(XMLHttpRequest.prototype, "open", (proceed, request, [method, url]) => {
    opened.set(request, requestSignature(url, method));
    return proceed();
  });
  intercept(XMLHttpRequest.prototype, "send", (proceed, request) => {
    proceed();
    if (request.readyState !== XMLHttpRequest.DONE) endOn(request, ["loadend"], begin(opened.get(request)));
  });
}

/** @param {object} owner @param {string[]} names @param {string[]} ends Events on the result, or else the receiver. */
function watchEvents(owner, names, ends) {
  for (const name of names) {
    intercept(owner, name, (proceed, self) => {
      const result = proceed();
      endOn(result ?? self, ends, begin());
      return result;
    });
  }
}

/** Installs the watchers. */
export function watchWork() {
  watchRequests();
  watchPromises(Blob.prototype, ["text", "arrayBuffer"]);
  watchPromises(BaseAudioContext.prototype, ["decodeAudioData"]);
  watchPromises(OfflineAudioContext.prototype, ["startRendering"]);
  watchPromises(globalThis.MediaDevices?.prototype, ["getUserMedia"]);
  watchPromises(globalThis.Clipboard?.prototype, ["writeText", "readText"]);
  watchPromises(globalThis.SubtleCrypto?.prototype, ["digest", "deriveBits", "deriveKey", "encrypt", "decrypt"]);
  watchEvents(IDBFactory.prototype, ["open"], ["success", "error", "blocked"]);
  watchEvents(IDBDatabase.prototype, ["transaction"], ["complete", "abort"]);
  watchEvents(FileReader.prototype, ["readAsText", "readAsDataURL", "readAsArrayBuffer"], ["loadend"]);
  intercept(HTMLCanvasElement.prototype, "toBlob", (proceed, _, args) => {
    const [callback, end] = [args[0], begin()];
    args[0] = (/** @type {Blob | null} */ blob) => {
      end();
      callback(blob);
    };
    proceed();
  });
  for (const name of ["back", "forward", "go"]) {
    intercept(History.prototype, name, (proceed) => {
      const end = begin();
      endOn(globalThis, ["popstate"], end);
      real.setTimeout(end, 250);
      proceed();
    });
  }
  for (const observer of [ResizeObserver, IntersectionObserver]) {
    intercept(observer.prototype, "observe", (proceed) => {
      activity.awaitsFrame = true;
      proceed();
    });
  }
  overhear(["pointerdown", "pointerup", "keydown", "keyup", "input", "wheel", "drop"], () => {
    activity.lastInput = real.now();
  });
  overhear(["scroll"], () => {
    activity.lastScroll = real.now();
  });
  globalThis.navigation?.addEventListener("navigate", (event) => {
    if (event.downloadRequest !== null) tell("download");
  });
}
