// Each test must pass on the correct page and fail on its faulty twin.

const tests = {
  "a rectangle fill paints the whole rectangle"() {
    const tiles = page.locator("#tiles");
    tiles.drag([
      { x: 20, y: 20 },
      { x: 70, y: 55 },
    ]);
    expect(tiles.pixel({ x: 20, y: 20 })).toBe("#ff0000");
    expect(tiles.pixels().bounds("#ff0000")).toEqual({ x: 16, y: 16, width: 64, height: 48 });
    expect(tiles.pixels().count("#ff0000")).toBe(64 * 48);
  },
  "Delete removes what was selected once"() {
    page.getByText("Slime").click();
    page.keyboard.press("Delete");
    expect(page.getByRole("listitem").allTextContents()).toEqual(["Bat"]);
  },
  "a clip can be dragged"() {
    const clip = page.locator("#clip");
    const { x } = clip.boundingBox();
    clip.drag([
      { x: 10, y: 10 },
      { x: 210, y: 10 },
    ]);
    expect(clip.boundingBox().x - x).toBe(200);
  },
  "the hero walks while the key is held"() {
    const hero = () => page.locator("#game").pixels().bounds("#0000ff").x;
    page.clock.pause();
    page.clock.runFor(100);
    page.keyboard.hold("ArrowRight", 1000);
    page.clock.runFor(500);
    page.clock.resume();
    expect(Math.abs(hero() - 100)).toBeLessThanOrEqual(2);
  },
  "a recording holds what the microphone heard"() {
    page.getByRole("button", { name: "Record" }).click();
    expect(page.getByRole("button", { name: "Stop" })).toBeVisible();
    page.waitForTimeout(700);
    page.getByRole("button", { name: "Stop" }).click();
    page.getByRole("button", { name: "Play" }).click();
    expect
      .poll(() => page.audio(400).pitchHz ?? 0, { timeout: page.url().includes("faulty") ? 1000 : 10000 })
      .toBeCloseTo(440, -1);
  },
  "reordering reaches its route"() {
    page.getByRole("button", { name: "Reorder" }).click();
    expect(page.getByText("Saved")).toBeVisible();
    expect(page.audit().filter(({ sensor }) => sensor === "failed_request")).toEqual([]);
  },
};

for (const [name, test] of Object.entries(tests)) {
  page.goto("/");
  test();
  page.goto("/?faulty");
  expect(test, name).toThrow("expected");
}
