// Colours a patch, a check or the spec when it is first opened. Every character stays as it was written.

/** For each class of listing, a pattern whose groups are named after the classes of their matches. */
const PATTERNS = {
  patch: /(?<hunk>^@@.*)|(?<added>^\+.*)|(?<removed>^-.*)/gm,
  check: /(?<quoted>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|(?<key>\b(?:check|arrange|act|control|assert|expect)\b)/g,
  spec: /(?<key>^#+ .*|\*\*.+?\*\*)/gm,
};

/**
 * @param {Element} listing
 * @param {RegExp} pattern
 */
function colour(listing, pattern) {
  const [text, parts] = [listing.textContent ?? "", document.createDocumentFragment()];
  let done = 0;
  for (const { 0: textContent, index, groups = {} } of text.matchAll(pattern)) {
    const className = Object.keys(groups).find((name) => groups[name]);
    parts.append(text.slice(done, index), Object.assign(document.createElement("span"), { className, textContent }));
    done = index + textContent.length;
  }
  listing.replaceChildren(parts, text.slice(done));
}

for (const [kind, pattern] of Object.entries(PATTERNS)) {
  for (const listing of document.querySelectorAll(`pre.${kind}`)) {
    listing.closest("details")?.addEventListener("toggle", () => colour(listing, pattern), { once: true });
  }
}
