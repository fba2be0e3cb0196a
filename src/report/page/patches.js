// Colours a patch when it is first opened.

/** @type {[RegExp, string][]} */
const KINDS = [
  [/^diff --git /, "file"],
  [/^@@/, "hunk"],
  [/^\+/, "added"],
  [/^-/, "removed"],
];
/** What git says of a file before its first hunk, which the line that names the file makes needless. */
const PREAMBLE = /^(diff --git .*\n)(?:(?:index|new file|deleted file|---|\+\+\+) .*\n)+/gm;

/** @param {Element} patch */
function colour(patch) {
  const lines = document.createDocumentFragment();
  for (const text of (patch.textContent ?? "").replace(PREAMBLE, "$1").trimEnd().split("\n")) {
    const className = KINDS.find(([pattern]) => pattern.test(text))?.[1] ?? "";
    const textContent = className === "file" ? text.slice(text.lastIndexOf(" b/") + " b/".length) : text;
    lines.append(Object.assign(document.createElement("span"), { className, textContent }));
  }
  patch.replaceChildren(lines);
}

for (const patch of document.querySelectorAll(".patch")) {
  patch.parentElement?.addEventListener("toggle", () => colour(patch), { once: true });
}
