import { get, query } from "../api.js";
import { card, empty, heading, table } from "../blocks.js";
import { bars, columns } from "../charts.js";
import { h } from "../dom.js";
import { select } from "../form.js";
import { compact, cost, count, micros, usd } from "../format.js";

const SLOWEST = 8;
const SPANS = [
  ["7", "7 days"],
  ["30", "30 days"],
  ["90", "90 days"],
];

export async function overview({ me, isAdmin, scope }) {
  const days = () => scope.params.value.days ?? "30";
  const found = scope.follow(() => get(`/overview${query({ days: days() })}`), { ms: 10_000 });
  await scope.loaded();
  const span = select(SPANS.some(([own]) => own === days()) ? SPANS : [...SPANS, [days(), `${days()} days`]], days(), {
    "aria-label": "Period",
    onchange: () => scope.setParams({ days: span.value }),
  });
  return [
    heading(
      "Overview",
      me.role === "user"
        ? `What your agents${me.manages.length ? " and your teams'" : ""} spent, and what the policies did.`
        : "What every agent spent, and what the policies did.",
      span,
    ),
    scope.view(() => figures(found.value, isAdmin), "div.stack"),
  ];
}

function figures({ days, users, models, denials, latency }, isAdmin) {
  const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);
  const [spent, saved, tokens] = ["cost_usd", "saved_usd", "tokens"].map((key) => sum(days, key));
  if (!tokens && !denials.length && !latency.length) {
    const next = isAdmin
      ? [h("a", { href: "/settings/keys" }, "Issue a key"), ", and paste it into an agent."]
      : "Point an agent at this server with your key.";
    return h("div.card", empty("No agent has worked here in this period", next));
  }
  const tile = (label, figure, note) => h("div.card.tile", h("span", label), h("strong", figure), h("small", note));
  const [from, assumed] = [days[0].name, sum(days, "assumed_usd")];
  const spend = (key, rows, page) => {
    const bar = (row) => ({ name: row.name, href: page(row.name), amount: row.cost_usd, text: cost(row) });
    return rows.length ? bars(key, rows.map(bar), "accent") : noSpend();
  };
  const denied = denials.map(({ policy, count: amount }) => ({
    name: policy ?? "Checkrein itself",
    href: `/audit${query({ kind: "denials", policy, from })}`,
    amount,
    text: count(amount),
  }));
  const timed = latency.map((row) => [row.policy, count(row.count), micros(row.p50_micros), micros(row.p99_micros)]);
  return [
    h(
      "div.tiles",
      tile(
        "Spent",
        cost({ cost_usd: spent, unpriced_tokens: sum(days, "unpriced_tokens") }),
        `${usd(days.at(-1).cost_usd)} today (UTC)${assumed ? `, ${usd(assumed)} in all at assumed prices` : ""}`,
      ),
      tile(
        "Saved by routing",
        usd(saved),
        saved
          ? `${Math.round((100 * saved) / (spent + saved))}% of what was asked for`
          : "No request went to a cheaper model",
      ),
      tile("Tokens", compact(tokens), "Input and output"),
      tile("Denials", count(sum(denials, "count")), "Actions that did not run"),
    ),
    card(
      "Spend by day (UTC)",
      h("span.legend", h("i.spent"), "Spent", h("i.saved"), "Saved"),
      spent ? columns(days) : noSpend(),
    ),
    h(
      "div.pair",
      card(
        "Spend by user",
        null,
        spend("users", users, (user) => `/sessions${query({ user })}`),
      ),
      card(
        "Spend by model",
        null,
        spend("models", models, () => `/reports${query({ from, by: "model", within: "user" })}`),
      ),
      card(
        "Denials by policy",
        null,
        denied.length
          ? bars("denials", denied, "deny")
          : empty("Nothing was denied", "Each policy's denials will be counted here."),
      ),
      card(
        "Policy latency",
        h("small", "The slowest, in the latest 2,000 decisions"),
        timed.length
          ? h("div.grid", table(["Policy", "Runs", "Median", "99th"], timed.slice(0, SLOWEST)))
          : empty("No policy has run", h("a", { href: "/settings/policies" }, "Add one"), "."),
      ),
    ),
  ];
}

const noSpend = () => empty("No spend yet", "It is counted when an agent calls a priced model through the gateway.");
