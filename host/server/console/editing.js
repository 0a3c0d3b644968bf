// Saving a form over something that other people can change meanwhile.

import { Refusal } from "./api.js";
import { inWords, words } from "./format.js";

const ATTEMPTS = 3;
const isMap = (value) => value?.constructor === Object;
const keysOf = (...maps) => [...new Set(maps.flatMap((map) => Object.keys(map ?? {})))];
const areMaps = (...values) => values.every((value) => value == null || isMap(value));

/** Each place at which two values differ. A value that is missing is the same as null. */
export function differences(old, now, path = []) {
  if (areMaps(old, now)) return keysOf(old, now).flatMap((key) => differences(old?.[key], now?.[key], [...path, key]));
  return JSON.stringify(old) === JSON.stringify(now) ? [] : [{ path, old, now }];
}

export const placeInWords = (path) =>
  path
    .filter((key) => key !== "factory_params")
    .map(words)
    .join(" › ");

/** `theirs`, with the items that `mine` has added to `base`, and without those that it has taken out. */
function mergedList(base, mine, theirs) {
  const isIn = (list, item) => list.some((other) => !differences(item, other).length);
  const added = theirs.filter((item) => !isIn(base, item) && !isIn(mine, item));
  return [...mine.filter((item) => isIn(theirs, item) || !isIn(base, item)), ...added];
}

/** `theirs`, with the changes that lead from `base` to `mine`. Where both changed one plain value, it is `mine`. */
function merged(base, mine, theirs) {
  if (!differences(base, mine).length) return theirs;
  if (!differences(base, theirs).length) return mine;
  const sides = [base, mine, theirs];
  if (sides.every((side) => side == null || Array.isArray(side))) {
    const items = mergedList(...sides.map((side) => side ?? []));
    return items.length > 0 || mine ? items : mine;
  }
  if (!areMaps(...sides)) return mine;
  const entries = keysOf(theirs, mine).map((key) => [key, merged(base?.[key], mine?.[key], theirs?.[key])]);
  const kept = entries.filter(([, value]) => value !== undefined);
  return kept.length ? Object.fromEntries(kept) : mine;
}

function conflict(changes) {
  const said = changes.map(({ path, now }) => `${placeInWords(path)} is now ${inWords(now)}`).join("; ");
  const remedy =
    "Nothing was saved. Save again to add your changes to theirs. Where you both set one value, yours replaces it.";
  return new Refusal({ message: `Someone else has changed this since you opened it: ${said}. ${remedy}` });
}

/**
 * The work that saves a form. `read` gives what the form holds, `current` the same part as the server last gave it,
 * with its version, and `send` takes a new value and that version. Only what differs from `base` is changed. If someone else has
 * changed the part, the first attempt says so and sends nothing.
 */
export function saving({ read, current, send, base = read() }) {
  let seen = current().value;
  return async function save(attempt = 1) {
    const [mine, { value, version }] = [read(), current()];
    const changes = differences(seen, value);
    if (value === undefined && changes.length && mine !== undefined)
      throw new Refusal({ message: "Someone has removed this since you opened it, so it cannot be changed." });
    seen = value;
    if (changes.length) throw conflict(changes);
    const again = (error) => (error.status === 412 && attempt < ATTEMPTS ? save(attempt + 1) : Promise.reject(error));
    return send(merged(base, mine, value), version).catch(again);
  };
}
