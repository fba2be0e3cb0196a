// The booking form, the list and its totals.

import { datesOf, problemWith, ROOMS, readStay } from "./rules.mjs";

/** @import { Booking } from "./rules.mjs" */

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
const find = (selector, within = document) => /** @type {HTMLElement} */ (within.querySelector(selector));
/** @param {string} name */
const field = (name) => /** @type {HTMLInputElement} */ (find(`#${name}`));

const form = /** @type {HTMLFormElement} */ (find("#form"));
const template = /** @type {HTMLTemplateElement} */ (find("#booking"));
const money = new Intl.NumberFormat("en-GB", { style: "currency", currency: "GBP", maximumFractionDigits: 0 });
const day = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });

/** @type {Booking[]} */
let bookings = [];
/** @type {Booking | null} */
let editing = null;
let sending = false;

/**
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 */
async function api(method, path, body) {
  const headers = { "content-type": "application/json" };
  const response = await fetch(`/api/${path}`, { method, headers, body: JSON.stringify(body) });
  const value = await response.json();
  if (!response.ok) throw value;
  return value;
}

/** @param {{ field?: string, message: string } | null} problem */
function showProblem(problem) {
  find("#problem").textContent = problem?.message ?? "";
  form.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
  if (!problem?.field) return;
  field(problem.field).setAttribute("aria-invalid", "true");
  field(problem.field).focus();
}

/** @param {Booking} booking */
function row(booking) {
  const item = document.importNode(template.content, true);
  const { guest, room, nights, party } = booking;
  const { arrives, leaves } = datesOf(booking);
  find("h3", item).textContent = guest;
  find(".stay", item).textContent = `${room} · ${nights} ${nights === 1 ? "night" : "nights"} · party of ${party}`;
  find(".dates", item).textContent = `${day.format(arrives)} to ${day.format(leaves)}`;
  find(".price", item).textContent = money.format(booking.price);
  find(".edit", item).ariaLabel = `Edit ${guest}`;
  find(".edit", item).addEventListener("click", () => edit(booking));
  find(".cancel", item).ariaLabel = `Cancel ${guest}`;
  find(".cancel", item).addEventListener("click", () => cancel(booking).catch(showProblem));
  return item;
}

function renderList() {
  const inOrder = bookings.toSorted((a, b) => a.checkIn.localeCompare(b.checkIn) || a.room.localeCompare(b.room));
  find("#list").replaceChildren(...inOrder.map(row));
  find("#empty").hidden = bookings.length > 0;
}

function renderTotals() {
  find("#total-bookings").textContent = String(bookings.length);
  find("#total-nights").textContent = String(bookings.reduce((sum, { nights }) => sum + nights, 0));
  find("#total-revenue").textContent = money.format(bookings.reduce((sum, { price }) => sum + price, 0));
}

/** @param {Booking[]} latest */
function show(latest) {
  bookings = latest;
  renderList();
  renderTotals();
}

/** @param {Booking | null} booking The booking to change, or null for a new one. */
function edit(booking) {
  editing = booking;
  form.reset();
  showProblem(null);
  find("#form-title").textContent = booking ? "Edit booking" : "New booking";
  find("#submit").textContent = booking ? "Save changes" : "Add booking";
  find("#discard").hidden = !booking;
  if (booking) {
    for (const [name, value] of Object.entries(readStay(booking))) field(name).value = String(value);
  }
  field("guest").focus();
}

async function submit() {
  find("#notice").textContent = "";
  const stay = readStay(Object.fromEntries(new FormData(form)));
  const others = bookings.filter(({ id }) => id !== editing?.id);
  const problem = problemWith(stay, others);
  if (problem) return showProblem(problem);
  if (editing) {
    const updated = await api("PUT", `bookings/${editing.id}`, stay);
    show(bookings.map((booking) => (booking.id === updated.id ? updated : booking)));
  } else {
    const created = await api("POST", "bookings", stay);
    show([...bookings, created]);
  }
  find("#notice").textContent = editing ? "Changes saved." : "Booking added.";
  edit(null);
}

/** @param {Booking} booking */
async function cancel(booking) {
  if (!confirm(`Cancel the booking for ${booking.guest}?`)) return;
  await api("DELETE", `bookings/${booking.id}`);
  show(bookings.filter(({ id }) => id !== booking.id));
  if (editing?.id === booking.id) edit(null);
  find("#notice").textContent = "Booking cancelled.";
}

for (const { name, rate, sleeps } of ROOMS) {
  find("#room").append(new Option(`${name}, sleeps ${sleeps}, ${money.format(rate)} a night`, name));
}
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (sending) return;
  sending = true;
  await submit().catch(showProblem);
  sending = false;
});
find("#discard").addEventListener("click", () => edit(null));
api("GET", "bookings").then(show, showProblem);
