// Controls that narrow a list. Their values are the query of the page's address.

import { button } from "../controls.js";
import { h } from "../dom.js";
import { labelled, select } from "../form.js";

const TYPING_MS = 250;
const DAY_MS = 86_400_000;

export const DAYS = [
  { key: "from", label: "First day", type: "date" },
  { key: "to", label: "Last day", type: "date" },
];

/** A filter that offers the names in a list, and is left out if there are none. */
export const oneOf = (key, label, items) =>
  items.length > 0 && { key, label, options: [["", "All"], ...items.map(({ name }) => [name, name])] };

/** The times between which the days of `DAYS` lie, in the reader's time zone. */
export function between({ from, to }) {
  const start = (day) => new Date(`${day}T00:00`).toJSON() ?? day;
  return { since: from && start(from), until: to && start(dayAfter(to)) };
}

export const dayAfter = (day) => new Date(Date.parse(day) + DAY_MS).toJSON()?.slice(0, 10) ?? day;

/** Each filter has a `key` and a `label`, and `options` or the `type` of its input. `usual` has the values for a plain address. */
export function filterBar(scope, filters, usual = {}) {
  const fields = filters.filter(Boolean).map(({ key, label, options, type, placeholder }) => {
    const value = scope.params.peek()[key] ?? usual[key] ?? "";
    const stray = options?.every(([own]) => own !== value) ? [value] : [];
    const control = options ? select([...options, ...stray], value) : h("input", { type, placeholder, value });
    let typing;
    control.addEventListener("input", () => {
      clearTimeout(typing);
      const apply = () => scope.setParams({ [key]: control.value.trim(), show: "" });
      if (options || type === "date") apply();
      else typing = setTimeout(apply, TYPING_MS);
    });
    return { key, control, node: labelled(label, key, control) };
  });
  const clear = () => {
    fields.forEach(({ key, control }) => (control.value = usual[key] ?? ""));
    scope.setParams(Object.fromEntries(Object.keys(scope.params.value).map((key) => [key, undefined])));
  };
  return h(
    "search.filters",
    fields.map(({ node }) => node),
    scope.view(() => isFiltered(scope) && button("Clear", clear, { class: "quiet" })),
  );
}

export const isFiltered = (scope) => Object.entries(scope.params.value).some(([key, value]) => value && key !== "show");

/** Whether each word of a search is in one of these texts, in any letter case. */
export function hasWords(search = "", ...texts) {
  const text = texts.join(" ").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}
