// The house rules, shared by the page and the server.

/** @typedef {{ guest: string, room: string, checkIn: string, nights: number, party: number }} Stay */
/** @typedef {Stay & { id: string, price: number }} Booking */

export const ROOMS = [
  { name: "Garden", rate: 90, sleeps: 2 },
  { name: "Loft", rate: 120, sleeps: 4 },
  { name: "Boathouse", rate: 150, sleeps: 6 },
];
const LONGEST_STAY = 14;
const DAY = 86_400_000;

/**
 * @param {Record<string, unknown>} fields
 * @returns {Stay}
 */
export function readStay(fields) {
  return {
    guest: String(fields.guest ?? "").trim(),
    room: String(fields.room),
    checkIn: String(fields.checkIn),
    nights: Number(fields.nights),
    party: Number(fields.party),
  };
}

/** @param {Stay} stay */
export function datesOf(stay) {
  const arrives = Date.parse(stay.checkIn);
  return { arrives, leaves: arrives + stay.nights * DAY };
}

/** @param {Stay} stay */
export function priceOf(stay) {
  return stay.nights * (ROOMS.find(({ name }) => name === stay.room)?.rate ?? 0);
}

/** @param {string} text */
function isDate(text) {
  return /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text);
}

/**
 * @param {Stay} stay
 * @param {Stay} other
 */
function clashes(stay, other) {
  const wanted = datesOf(stay);
  const taken = datesOf(other);
  return stay.room === other.room && wanted.arrives < taken.leaves && wanted.leaves > taken.arrives;
}

/**
 * @param {Stay} stay
 * @param {Stay[]} others
 * @returns {{ field: keyof Stay, message: string } | null}
 */
export function problemWith(stay, others) {
  const room = ROOMS.find(({ name }) => name === stay.room);
  if (!stay.guest) return { field: "guest", message: "Enter the guest's name." };
  if (!room) return { field: "room", message: "Choose a room." };
  if (!isDate(stay.checkIn)) return { field: "checkIn", message: "Choose a check-in date." };
  if (!Number.isInteger(stay.nights) || stay.nights < 1 || stay.nights > LONGEST_STAY) {
    return { field: "nights", message: `A stay is 1 to ${LONGEST_STAY} nights.` };
  }
  if (!Number.isInteger(stay.party) || stay.party < 1 || stay.party > room.sleeps) {
    return { field: "party", message: `The ${room.name} sleeps 1 to ${room.sleeps} people.` };
  }
  if (others.some((other) => clashes(stay, other))) {
    return { field: "checkIn", message: `The ${room.name} is already booked for some of those nights.` };
  }
  return null;
}
