// Getting about the page: a link opens what it leads to, the bar marks the section in view, and "/" starts a search.

/** @param {Element | null} target */
function reveal(target) {
  if (target instanceof HTMLDetailsElement) target.open = true;
}

/** @param {Element} link */
const targetOf = (link) => document.getElementById(link.getAttribute("href")?.slice(1) ?? "");

function markSection() {
  const links = [...document.querySelectorAll("nav a")];
  const current = links.findLast((link) => (targetOf(link)?.getBoundingClientRect().top ?? 0) < innerHeight / 3);
  if (current?.ariaCurrent) return;
  for (const link of links) link.ariaCurrent = link === current ? "location" : null;
  // On a phone the bar is wider than the screen.
  if (current instanceof HTMLElement) current.closest("ol")?.scrollTo({ left: current.offsetLeft - innerWidth / 3 });
}

for (const link of document.querySelectorAll("a[href^='#']")) {
  link.addEventListener("click", () => reveal(targetOf(link)));
}
reveal(document.querySelector(":target"));
addEventListener("scroll", markSection, { passive: true });
addEventListener("keydown", (event) => {
  const query = document.getElementById("query");
  if (event.key !== "/" || event.metaKey || event.ctrlKey || !query || event.target === query) return;
  event.preventDefault();
  query.focus({ preventScroll: true });
  query.closest("section")?.scrollIntoView();
});
