// The blocks that pages are laid out with.

import { h } from "./dom.js";

export function heading(title, about, ...actions) {
  return h(
    "header.heading",
    h("div", h("h1", { tabindex: -1 }, title), about && h("p", about)),
    h("div.actions", actions),
  );
}

export function card(title, actions, ...children) {
  return h("section.card", h("header", h("h2", title), h("div.actions", actions)), children);
}

/** What stands in the place of nothing: it says what to do next. */
export function empty(title, ...advice) {
  return h("div.empty", h("strong", title), h("p", advice));
}

export function notice(tone, ...words) {
  return h("p.notice", { "data-tone": tone }, words);
}

export function badge(text, tone = text.toLowerCase()) {
  return h("span.badge", { "data-tone": tone }, text);
}

/** Pairs of a label and a value. One with no value is left out. */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value || value === 0);
  return h(
    "dl.facts",
    given.map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );
}

/**
 * With no rows, `nothing` stands in its place.
 * On a narrow screen each row becomes a block, and each cell shows its column's name.
 */
export function table(columns, rows, nothing) {
  if (!rows.length) return nothing;
  const cell = (value, index) => h("td", { "data-label": columns[index] }, h("div", value));
  const head = h(
    "thead",
    h(
      "tr",
      columns.map((name) => h("th", { scope: "col" }, name)),
    ),
  );
  return h(
    "table",
    head,
    h(
      "tbody",
      rows.map((row) => h("tr", row.map(cell))),
    ),
  );
}
