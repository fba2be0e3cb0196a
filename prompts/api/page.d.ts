type Point = { x: number; y: number };
type Rect = Point & { width: number; height: number };
// As in Playwright. Input is real, and returns once the page has settled. Each result reports new uncaught errors,
// failed requests, dialogs and a blank page. getByText never matches typed or screen-reader-only text.
interface Finders {
  locator(css, options?: { hasText? }): Locator; getByRole(role, options?: { name?: Match; exact? }): Locator;
  getByText(text: Match, options?: { exact? }): Locator; getByLabel(text: Match, options?: { exact? }): Locator;
  getByPlaceholder(text: Match): Locator; getByTestId(id): Locator; frameLocator(css): Finders;
}
interface Locator extends Finders {
  first(); last(); nth(index); all(): Locator[]; filter(options: { hasText?: Match; has?: Locator });
  /** The card, row or list item around it, or the nearest ancestor that matches. */
  closest(css?): Locator;
  click(options?: { position?: Point; button?; modifiers?; force? }); dblclick(); hover(); check(); uncheck();
  fill(text); press(key); setInputFiles(file: string | { name; text } | { name; base64 }); dragTo(target: Locator);
  /** By value or label. Also ARIA comboboxes. */
  selectOption(value);
  /** Presses, moves through the points (within the element), releases. */
  drag(path: Point[]);
  count(); isVisible(); isEnabled(); textContent(); allTextContents(); inputValue(); getAttribute(name); boundingBox(): Rect;
  /** What is on screen: canvas, WebGL or DOM. Colours are "#rrggbb"; points are CSS pixels within the element. */
  pixel(at: Point): string;
  pixels(region?: Rect): { hash: string; count(color): number; bounds(color): Rect | null };
  snapshot(): string; screenshot();
  /** Where it and its styles come from, best guess first. */
  source(): { path; line; node }[];
}
const page: Finders & {
  goto(path); reload(); goBack(); url(); title(); setViewportSize(size: { width; height });
  /** A short outline of roles, names and states. */
  snapshot(): string;
  /** Attaches the picture to this program's result; at most 8 a program. */
  screenshot(options?: { fullPage? }); // a long phone page comes in columns
  evaluate(fn, arg?);
  keyboard: { press(key); type(text); down(key); up(key); hold(key, ms) };
  mouse: { move(x, y); down(); up(); click(x, y); wheel(dx, dy) };
  /** Page time: timers, Date and animation frames. Makes games exact. */
  clock: { pause(); runFor(ms); resume(); setSystemTime(iso) };
  /** Listens to the speakers. */
  audio(ms): { silent: boolean; rms; peak; pitchHz: number | null; onsetsMs: number[]; balance /* -1 left, 1 right */ };
  /** Dialogs are accepted unless told otherwise. */
  onNextDialog(answer: { accept: boolean; text? }); dialogs(): { type; message }[];
  downloads(): { name; bytes: number; text(): string; base64(): string }[];
  /** Errors so far, and layout, contrast and accessibility leads for the page as it is. */
  audit(): { sensor; message; element? }[];
};
/** All take `.not`. On a locator, `page` or `expect.poll` they retry for 5 s, or a last argument's `{ timeout }`. */
const expect: {
  (locator): { toBeVisible; toBeHidden; toBeEnabled; toBeDisabled; toBeChecked; toBeFocused; toHaveText; toContainText;
    toHaveValue; toHaveCount; toHaveAttribute; toHaveClass; toHaveCSS };
  (page): { toHaveURL; toHaveTitle };
  (value): { toBe; toEqual; toContain; toMatch; toHaveLength; toBeTruthy; toBeGreaterThan; toBeLessThan; toBeCloseTo };
  poll(read: () => unknown); // the matchers of a value
};
