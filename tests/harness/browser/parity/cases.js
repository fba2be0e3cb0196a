// Interactions that run unchanged in the harness and in playwright-core. Those named "refuses …" must throw.

const soon = { timeout: 150 };
const log = (page) => page.locator("#log").textContent();
const button = (page, name) => page.getByRole("button", { name, exact: true });
const field = (page, name) => page.getByLabel(name, { exact: true });
/** Runs `steps`, and gives what the page logged. */
const logged = (steps) => async (page) => {
  await steps(page);
  return log(page);
};
/** Runs `steps` on a field, and gives its value. */
const valued = (name, steps) => async (page) => {
  await steps(field(page, name), page);
  return field(page, name).inputValue();
};
/** Playwright takes only Node's buffers. */
const bytesOf = (text) => globalThis.Buffer?.from(text) ?? new TextEncoder().encode(text);
const counts = (...locators) => Promise.all(locators.map((locator) => locator.count()));
const shown = async (locator) => {
  await locator.waitFor();
  return locator.textContent();
};

/** These only read, so they share one loading of the page. */
const finding = {
  "roles are implicit": (page) =>
    counts(
      ..."button link textbox combobox listbox checkbox radio slider spinbutton heading list listitem row cell columnheader group navigation status img option"
        .split(" ")
        .map((role) => page.getByRole(role)),
    ),
  "names come from labels, titles, pictures and generated text": (page) =>
    counts(...["Close", "Print", "Star it", "Send", "Slotted button", "Attachment"].map((name) => button(page, name))),
  "hidden elements have no role": (page) =>
    counts(
      button(page, "Hidden"),
      button(page, "Unspoken"),
      page.getByRole("button", { name: "Hidden", includeHidden: true }),
    ),
  "roles filter by state and level": (page) =>
    counts(
      page.getByRole("radio", { checked: true }),
      page.getByRole("button", { disabled: true }),
      page.getByRole("heading", { level: 2 }),
    ),
  "a row is named by its cells": (page) =>
    page.getByRole("row", { name: "Oslo 700" }).getByRole("cell").allTextContents(),
  "text matches a part in any case": (page) => page.getByText("brown BREAD").allTextContents(),
  "exact text is whole": (page) =>
    counts(page.getByText("Mil", { exact: true }), page.getByText("Milk", { exact: true })),
  "text matches a regular expression": (page) => page.getByText(/^e\w+s$/i).allTextContents(),
  "text spans child elements": (page) => page.getByText("Eggs fresh").evaluate((element) => element.tagName),
  "text finds a submit button": (page) => page.getByText("Send").getAttribute("type"),
  "labels of every kind": (page) =>
    counts(...["Name", "Email", "Age", "Day", "Agree"].map((name) => page.getByLabel(name))),
  "placeholder, test id, title and alt": (page) =>
    counts(
      page.getByPlaceholder("example"),
      page.getByTestId("oslo"),
      page.getByTestId("osl"),
      page.getByTitle("close"),
      page.getByAltText("Print"),
    ),
  "filters by text and by content": (page) => {
    const items = page.locator("#list li");
    const has = page.getByRole("button");
    return counts(
      items.filter({ hasText: "milk" }),
      items.filter({ hasNotText: "milk" }),
      items.filter({ has }),
      items.filter({ hasNot: has }),
    );
  },
  "first, last and nth": (page) => {
    const items = page.locator("#list span");
    return Promise.all([items.first(), items.last(), items.nth(1)].map((item) => item.textContent()));
  },
  "or and and": (page) =>
    counts(page.getByText("Milk").or(page.getByText("Eggs")), page.getByRole("button").and(page.getByTitle("Close"))),
  "selector engines": (page) =>
    counts(
      ...["text=milk", 'text="milk"', "text=/Eg+s/", "//li/em", "#list >> text=Remove", "#list >> li >> nth=1"].map(
        (css) => page.locator(css),
      ),
    ),
  "selector extensions": (page) =>
    counts(
      ...[
        'li:has-text("bread") button',
        "button:visible",
        'span:text-is("Milk")',
        "li:not(.done) > span",
        "h1, h2",
      ].map((css) => page.locator(css)),
    ),
  "a chained selector stays inside": (page) =>
    counts(
      page.locator("#list").locator("ul li"),
      page.locator("#list").locator("> li"),
      page.getByText("Milk").locator(".."),
    ),
  "CSS passes into shadow roots": (page) =>
    counts(page.locator("fancy-card .inner button"), page.locator(".inner > input")),
  "states are read": (page) =>
    Promise.all([
      button(page, "Never").isEnabled(),
      button(page, "Inside").isDisabled(),
      button(page, "Soft").isDisabled(),
      field(page, "Locked").isEditable(),
      page.getByText("Secret").isVisible(),
      page.getByText("Absent").isHidden(),
    ]),
  "text as written and as rendered": (page) => {
    const item = page.locator("#list li").nth(1);
    return Promise.all([
      item.textContent(),
      item.innerText(),
      item.locator("span").innerHTML(),
      item.getAttribute("class"),
    ]);
  },
  "a box has its border": async (page) => {
    const { width, height } = await page.locator("#pad").boundingBox();
    return [width, height];
  },
  "evaluate takes and gives JSON": (page) =>
    page.evaluate(async ({ list }) => [list.length, document.title], { list: [1, 2] }),
  "evaluateAll gets every match": (page) =>
    page.locator("#list li").evaluateAll((items) => items.map((item) => item.className)),
  "refuses several matches": (page) => page.getByText("Remove").click(soon),
  "refuses no match": (page) => page.getByText("Absent").click(soon),
  "refuses a disabled button": (page) => button(page, "Never").click(soon),
  "refuses a hidden button": (page) => page.getByText("Hidden").click(soon),
  "refuses a covered button": (page) => button(page, "Covered").click(soon),
  "refuses to fill a read-only field": (page) => field(page, "Locked").fill("x", soon),
  "refuses to fill a button": (page) => button(page, "Events").fill("x", soon),
  "refuses words in a number field": (page) => field(page, "Age").fill("ten", soon),
  "refuses a malformed date": (page) => field(page, "Day").fill("tomorrow", soon),
  "refuses a missing option": (page) => field(page, "Fruit").selectOption("Cherry", soon),
  "refuses a checkbox that does not change": (page) => field(page, "Stuck").check(soon),
  "refuses an unknown key": (page) => page.keyboard.press("Hyper+Q"),
};

const acting = {
  "a click sends trusted events in order": logged((page) => button(page, "Events").click()),
  "a double click": logged((page) => button(page, "Events").dblclick()),
  "a right click": logged((page) => button(page, "Events").click({ button: "right" })),
  "a click with Shift": logged((page) => button(page, "Events").click({ modifiers: ["Shift"] })),
  "a click at a position": logged((page) => page.locator("#pad").click({ position: { x: 10, y: 20 } })),
  "a forced click hits the cover": logged((page) => button(page, "Covered").click({ force: true })),
  "a click scrolls the page and a box": logged(async (page) => {
    await button(page, "Far").click();
    await button(page, "Deep").click();
  }),
  "a click waits for its element": logged(async (page) => {
    await button(page, "Summon").click();
    await button(page, "Late").click();
  }),
  "a hover opens a menu": logged(async (page) => {
    await page.locator(".menu").hover();
    await button(page, "Item").click();
  }),
  "a summary opens": async (page) => {
    await page.getByText("More").click();
    return page.getByText("Secret").isVisible();
  },
  "fill replaces": valued("Name", (name) => name.fill("Zoë 😀")),
  "clear empties": valued("Name", (name) => name.clear()),
  "fill keeps to maxlength": valued("Code", (code) => code.fill("123456")),
  "fill takes lines": valued("Notes", (notes) => notes.fill("one\ntwo")),
  "fill sets pickers": async (page) => {
    const values = { Day: "2030-01-31", Colour: "#ff8800", Volume: "8", Age: "42" };
    for (const [name, value] of Object.entries(values)) await field(page, name).fill(value);
    return Promise.all([log(page), ...Object.keys(values).map((name) => field(page, name).inputValue())]);
  },
  "fill replaces rich text": async (page) => {
    await field(page, "Editor").fill("New");
    return field(page, "Editor").innerText();
  },
  "arrow keys move a range": valued("Volume", (volume) => volume.press("ArrowRight")),
  "keys have full codes": logged(async (page) => {
    await field(page, "Keys").focus();
    for (const key of [
      "a",
      "A",
      "Shift+KeyB",
      "Space",
      "Enter",
      "ArrowUp",
      "Escape",
      "Control+z",
      "Digit5",
      "/",
      "F2",
      "Delete",
    ]) {
      await page.keyboard.press(key);
    }
  }),
  "a held key repeats": logged(async (page) => {
    await field(page, "Keys").focus();
    await page.keyboard.down("w");
    await page.keyboard.down("w");
    await page.keyboard.up("w");
  }),
  "typing and editing keys": valued("Notes", async (notes, page) => {
    await notes.pressSequentially("Hi, wörld!");
    for (const key of ["Backspace", "Home", "Delete", "End", "Enter", "x"]) await page.keyboard.press(key);
  }),
  "select all and overtype": valued("Name", async (name) => {
    await name.press("ControlOrMeta+a");
    await name.press("Q");
  }),
  "Tab moves the focus": async (page) => {
    await field(page, "Name").press("Tab");
    return page.evaluate(() => document.activeElement.id);
  },
  "Enter submits": logged((page) => field(page, "Name").press("Enter")),
  "validation stops a submit": logged(async (page) => {
    await field(page, "Email").fill("nonsense");
    await button(page, "Send").click();
  }),
  "options by value, label and index": async (page) => {
    const values = [];
    for (const choice of ["b", { label: "Apple" }, { index: 1 }, "Apple"]) {
      await field(page, "Fruit").selectOption(choice);
      values.push(await field(page, "Fruit").inputValue());
    }
    return [values, await log(page)];
  },
  "several options": async (page) => {
    await field(page, "Sizes").selectOption(["S", "L"]);
    return page.getByRole("listbox").getByRole("option", { selected: true }).allTextContents();
  },
  "checking twice leaves it checked": async (page) => {
    for (const name of ["Agree", "Agree", "Paid"]) await page.getByLabel(name).check();
    return Promise.all(["Agree", "Free", "Paid"].map((name) => page.getByLabel(name).isChecked()));
  },
  "an upload": async (page) => {
    await field(page, "Attachment").setInputFiles({
      name: "notes.txt",
      mimeType: "text/plain",
      buffer: bytesOf("Some notes"),
    });
    return shown(page.getByText("text/plain"));
  },
  "HTML drag and drop": logged((page) => page.locator("#card").dragTo(page.locator("#bin"))),
  "a drag with the mouse": logged(async (page) => {
    await page.locator("#pad").scrollIntoViewIfNeeded();
    const { x, y } = await page.locator("#pad").boundingBox();
    await page.mouse.move(x + 12, y + 12);
    await page.mouse.down();
    await page.mouse.move(x + 62, y + 32, { steps: 3 });
    await page.mouse.up();
  }),
  "the wheel scrolls": async (page) => {
    await page.locator("#scroller").hover();
    await page.mouse.wheel(0, 120);
    await page.waitForFunction(() => document.getElementById("scroller").scrollTop >= 120);
    return page.locator("#scroller").evaluate((element) => element.scrollTop);
  },
  "input reaches shadow roots": async (page) => {
    await button(page, "Slotted button").click();
    await field(page, "Inner").fill("deep");
    return [await log(page), await field(page, "Inner").inputValue()];
  },
  "input reaches a frame": async (page) => {
    const frame = page.frameLocator("#frame");
    await frame.getByLabel("Word").fill("framed");
    await frame.getByRole("button").click();
    return frame.getByRole("heading").textContent();
  },
  "input reaches a sandboxed frame": async (page) => {
    await page.frameLocator("#boxed").getByRole("button").click();
    return page.frameLocator("#boxed").getByRole("button").textContent();
  },
  "a hash link, and back": async (page) => {
    await page.getByRole("link", { name: "Active" }).click();
    await page.waitForURL("**/active");
    await page.goBack();
    return page.evaluate(() => location.hash);
  },
  "a link, back and forward": async (page) => {
    await page.getByRole("link", { name: "Second page" }).click();
    await page.waitForURL("**/second");
    await page.goBack();
    const title = await page.title();
    await page.goForward();
    return [title, await page.title()];
  },
  "a form loads a page": async (page) => {
    await field(page, "Query").fill("a b");
    await field(page, "Query").press("Enter");
    await page.waitForURL(/second/);
    return page.evaluate(() => location.search);
  },
  "the window is resized": async (page) => {
    await page.setViewportSize({ width: 400, height: 600 });
    const narrow = await page.evaluate(() => [innerWidth, matchMedia("(max-width: 500px)").matches]);
    await page.setViewportSize({ width: 1280, height: 720 });
    return narrow;
  },
};

const react = {
  "controlled fields": logged(async (page) => {
    await field(page, "Shout").fill("hey");
    await field(page, "Shout").pressSequentially(" you");
    await field(page, "Level").fill("70");
    await field(page, "Size").selectOption("Large");
    await button(page, "Report").click();
  }),
  "a dialog hides the page until it has closed": async (page) => {
    await button(page, "Edit").click();
    await page.getByRole("dialog", { name: "Profile" }).getByLabel("Nickname").fill("Bo");
    const hidden = await button(page, "Report").count();
    await button(page, "Done").click();
    await button(page, "Edit").click();
    return [hidden, await log(page)];
  },
  "a menu by mouse": logged(async (page) => {
    await button(page, "Actions").click();
    await page.getByRole("menuitem", { name: "Delete" }).click();
  }),
  "a menu by keyboard": logged(async (page) => {
    await button(page, "Actions").press("ArrowDown");
    await page.locator("[role=menuitem]:focus").press("Enter");
  }),
  "a select": logged(async (page) => {
    await page.getByRole("combobox", { name: "Country" }).click();
    await page.getByRole("option", { name: "Peru" }).click();
  }),
  "a popover closes on Escape": async (page) => {
    await button(page, "Help").click();
    const text = await shown(page.getByRole("dialog"));
    await page.keyboard.press("Escape");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    return text;
  },
  "a tooltip": async (page) => {
    await button(page, "Info").hover();
    return shown(page.getByRole("tooltip"));
  },
  "a checkbox, a switch and a radio group": async (page) => {
    for (const name of ["Subscribe", "Dark", "Week"]) await field(page, name).check();
    return Promise.all(["Subscribe", "Dark", "Day", "Week"].map((name) => field(page, name).isChecked()));
  },
  "a slider by key and by pointer": async (page) => {
    await page.getByRole("slider", { name: "Tempo" }).press("ArrowRight");
    const stepped = await shown(page.locator("#log", { hasText: /\d/ }));
    await page.locator(".slider").click({ position: { x: 160, y: 10 } });
    return [stepped, await shown(page.locator("#log", { hasNotText: stepped }))];
  },
  "tabs and an accordion": async (page) => {
    await page.getByRole("tab", { name: "Two" }).click();
    await button(page, "Why").click();
    return [
      await shown(page.getByRole("tabpanel", { name: "Two" })),
      await shown(page.getByRole("region", { name: "Why" })),
    ];
  },
};

/** Gives each case's value, or `{ threw }`. */
export async function runCases(page) {
  const outcomes = {};
  const run = async (name, steps) => {
    try {
      outcomes[name] = await steps(page);
    } catch (error) {
      outcomes[name] = { threw: name.startsWith("refuses") || error.message };
    }
  };
  await page.goto("/");
  for (const [name, steps] of Object.entries(finding)) await run(name, steps);
  for (const [path, cases] of Object.entries({ "/": acting, "/widgets": react })) {
    for (const [name, steps] of Object.entries(cases)) {
      await page.goto(path);
      await run(name, steps);
    }
  }
  return outcomes;
}
