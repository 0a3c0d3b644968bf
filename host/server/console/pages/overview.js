import { get } from "../api.js";
import { card, empty, heading, table } from "../blocks.js";
import { bars, columns } from "../charts.js";
import { guarded } from "../controls.js";
import { fill, h } from "../dom.js";
import { select } from "../form.js";
import { compact, count, micros, usd } from "../format.js";

const SPANS = [
  ["7", "7 days"],
  ["30", "30 days"],
  ["90", "90 days"],
];

export async function overview({ me, isAdmin }) {
  const body = h("div.stack");
  const show = async (days) => fill(body, figures(await get(`/overview?days=${days}`), isAdmin));
  await show(30);
  const span = select(SPANS, "30", { "aria-label": "Period", onchange: guarded(() => show(span.value)) });
  return [
    heading(
      "Overview",
      me.role === "user"
        ? `What your agents${me.manages.length ? " and your teams'" : ""} spent, and what the policies did.`
        : "What every agent spent, and what the policies did.",
      span,
    ),
    body,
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
  const spend = (rows) =>
    rows.length
      ? bars(
          rows.map((row) => [row.name, row.cost_usd, usd(row.cost_usd)]),
          "accent",
        )
      : noSpend();
  const denied = denials.map(({ policy, count: times }) => [policy ?? "Checkrein itself", times, count(times)]);
  const timed = latency.map((row) => [row.policy, count(row.count), micros(row.p50_micros), micros(row.p99_micros)]);
  return [
    h(
      "div.tiles",
      tile("Spent", usd(spent), `${usd(days.at(-1).cost_usd)} today`),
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
      "Spend by day",
      h("span.legend", h("i.spent"), "Spent", h("i.saved"), "Saved"),
      spent ? columns(days) : noSpend(),
    ),
    h(
      "div.pair",
      card("Spend by user", null, spend(users)),
      card("Spend by model", null, spend(models)),
      card(
        "Denials by policy",
        null,
        denied.length
          ? bars(denied, "deny")
          : empty("Nothing was denied", "Each policy's denials will be counted here."),
      ),
      card(
        "Policy latency",
        h("small", "Latest 2,000 decisions"),
        timed.length
          ? h("div.grid", table(["Policy", "Runs", "Median", "99th"], timed))
          : empty("No policy has run", h("a", { href: "/settings/policies" }, "Add one"), "."),
      ),
    ),
  ];
}

const noSpend = () => empty("No spend yet", "It is counted when an agent calls a priced model through the gateway.");
