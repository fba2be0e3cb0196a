// A 10-item contract for TodoMVC. Plain reads follow inputs on purpose, since nothing retries those.

function contract() {
  const items = page.locator("#todo-list li");
  const item = (title) => items.filter({ hasText: title });
  const titles = () => items.locator("label").allTextContents();
  const add = (title) => {
    page.getByPlaceholder("What needs to be done?").fill(title);
    page.keyboard.press("Enter");
  };
  const show = (name) => page.getByRole("link", { name }).click();
  page.goto("/");

  for (const title of ["Milk", "Bread", "Eggs"]) add(title);
  expect(titles()).toEqual(["Milk", "Bread", "Eggs"]);

  add("   ");
  expect(items).toHaveCount(3);

  item("Milk").getByRole("checkbox").check();
  expect(item("Milk")).toHaveClass("completed");

  expect(page.locator("#todo-count").textContent()).toBe("2 items left");

  show("Active");
  expect(titles()).toEqual(["Bread", "Eggs"]);
  show("Completed");
  expect(titles()).toEqual(["Milk"]);
  show("All");

  page.getByText("Bread").dblclick();
  items.getByRole("textbox").fill("Rye bread");
  page.keyboard.press("Enter");
  expect(titles()).toEqual(["Milk", "Rye bread", "Eggs"]);

  page.reload();
  expect(items).toHaveText(["Milk", "Rye bread", "Eggs"]);

  item("Eggs").hover();
  item("Eggs").locator(".destroy").click();
  expect(titles()).toEqual(["Milk", "Rye bread"]);

  page.locator("#toggle-all").check();
  expect(page.locator("#todo-count")).toHaveText("0 items left");

  page.getByRole("button", { name: "Clear completed" }).click();
  expect(items.count()).toBe(0);
}

for (let run = 0; run < RUNS; run++) contract();
