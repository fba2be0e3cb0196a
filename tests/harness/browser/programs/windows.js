const press = (name) => page.getByText(name, { exact: true }).click();
const out = page.locator("#out");

press("Ask");
expect(out).toHaveText("true,nobody");
page.onNextDialog({ accept: false });
press("Ask");
expect(out).toHaveText("false,nobody");
expect(page.dialogs().slice(0, 2)).toEqual([
  { type: "alert", message: "Welcome" },
  { type: "confirm", message: "Sure?" },
]);

press("Export");
expect(page.downloads()).toEqual([{ name: "song.csv", bytes: 4 }]);
expect(page.downloads()[0].text()).toBe("é,1");
expect(page.downloads()[0].base64()).toBe("w6ksMQ==");
page.getByText("Import").setInputFiles({ name: "song.csv", base64: "w6ksMQ==" });
expect(out).toHaveText("song.csv text/csv é,1");

page.getByText("Import").setInputFiles({ name: "level.json", text: "{}" });
expect(out).toHaveText("level.json application/json {}");
expect(() => page.getByText("Import").setInputFiles("../outside.txt")).toThrow("outside");

press("Copy");
expect(page.evaluate(() => navigator.clipboard.readText())).toBe("copied");

press("Window");
expect(page.title()).toBe("Pop-up");
press("Done");
expect(page).toHaveTitle("Opener");
press("Tab");
expect(page.title()).toBe("Pop-up");
page.close();
expect(page.title()).toBe("Opener");

expect(page.locator("#gl").pixel({ x: 39, y: 39 })).toBe("#00ff00");
