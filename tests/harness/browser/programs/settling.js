const press = (name) => page.getByRole("button", { name, exact: true }).click();
const said = () => page.locator("#out").textContent();

for (const [name, outcome] of Object.entries({ Save: "Saved", Fetch: "Fetched", Import: "Imported", Open: "Opened" })) {
  press(name);
  expect(said()).toBe(outcome);
}

// A long timer is content, and is neither waited for nor skipped.
press("Toast");
expect(said()).toBe("Toast");

page.getByLabel("Note").fill("kept");
page.reload();
expect(page.evaluate(() => localStorage.note)).toBe("kept");

// No input goes into a step that is on its way out.
for (const answer of ["a", "b", "c"]) {
  page.getByLabel("Answer").fill(answer);
  press("Next");
}
expect(page.evaluate(() => answers)).toEqual(["a", "b", "c"]);

// Loops that never end hold nothing up, and do not hide what does end.
press("Loop");
press("Save");
expect(said()).toBe("Saved");
