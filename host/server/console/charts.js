// Small charts. Each also gives its figures as text.

import { h, svg } from "./dom.js";
import { clock, count, usd, words } from "./format.js";

const percent = (part, whole) => `${whole > 0 ? (100 * part) / whole : 0}%`;

/** Spend by day, with the saving on top of it. */
export function columns(days) {
  const most = Math.max(...days.map((day) => day.cost_usd + day.saved_usd));
  const date = (day) =>
    new Date(day.name).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
  const column = (day) => {
    const label = `${date(day)}: ${usd(day.cost_usd)} spent, ${usd(day.saved_usd)} saved`;
    const [saved, spent] = [day.saved_usd, day.cost_usd].map((amount) => ({
      style: { height: percent(amount, most) },
    }));
    return h("li", { title: label, "aria-label": label }, h("span.saved", saved), h("span.spent", spent));
  };
  return h(
    "figure",
    h("div.scale", usd(most)),
    h("ol.columns", days.map(column)),
    h("figcaption", h("span", date(days[0])), h("span", date(days.at(-1)))),
  );
}

/** The largest of some amounts. A row is a name, an amount and its text. */
export function bars(rows, tone) {
  const most = Math.max(...rows.map(([, amount]) => amount));
  const row = ([name, amount, text]) =>
    h(
      "li",
      h("span", name),
      h("span.figure", text),
      h("span.track", h("span", { "data-tone": tone, style: { width: percent(amount, most) } })),
    );
  return [h("ul.bars", rows.slice(0, 8).map(row)), rows.length > 8 && h("p.help", `And ${rows.length - 8} more.`)];
}

/** A gauge over time, under its limit. */
export function steps({ name, policy, is_usd, limit, points }, began) {
  const [shown, [end, latest]] = [is_usd ? usd : count, points.at(-1)];
  const start = Math.min(began, points[0][0]);
  const top = 1.1 * Math.max(limit ?? 0, ...points.map(([, value]) => value)) || 1;
  const [x, y] = [(at) => (96 * (at - start)) / (end - start || 1), (value) => 100 - (100 * Math.max(value, 0)) / top];
  const line = `M0 100${points.map(([at, value]) => `H${x(at)}V${y(value)}`).join("")}H100`;
  const reading = limit == null ? shown(latest) : `${shown(latest)} of ${shown(limit)}`;
  return h(
    "figure.gauge",
    { "data-tone": limit != null && latest >= 0.8 * limit ? "ask" : "accent" },
    h("div.reading", h("span", words(name), policy && h("small", policy)), h("strong", reading)),
    svg(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": `${words(name)}: ${reading}` },
      svg("path.area", { d: `${line}V100Z` }),
      svg("path.line", { d: line }),
      limit != null && svg("path.limit", { d: `M0 ${y(limit)}H100` }),
    ),
    h("figcaption", h("span", clock(start)), h("span", clock(end))),
  );
}
