// Small charts. Each also gives its figures as text.

import { h, svg } from "./dom.js";
import { count, moment, usd, utcDay } from "./format.js";

const USUAL_BARS = 8;
const percent = (part, whole) => `${whole > 0 ? (100 * part) / whole : 0}%`;

/** Spend by day, with the saving on top of it. */
export function columns(days) {
  const most = Math.max(...days.map((day) => day.cost_usd + day.saved_usd));
  const column = (day) => {
    const label = `${utcDay(day.name)} (UTC): ${usd(day.cost_usd)} spent, ${usd(day.saved_usd)} saved`;
    const [saved, spent] = [day.saved_usd, day.cost_usd].map((amount) => ({
      style: { height: percent(amount, most) },
    }));
    const href = `/reports?from=${day.name}&to=${day.name}`;
    return h(
      "li",
      h("a", { href, title: label, "aria-label": label, tabindex: -1 }, h("span.saved", saved), h("span.spent", spent)),
    );
  };
  const ticks = [0, days.length >> 1, days.length - 1].map((index) => h("span", utcDay(days[index].name)));
  return h("figure", h("div.scale", usd(most)), h("ol.columns", days.map(column)), h("figcaption", ticks));
}

/** Some amounts, of which all but the first few are folded away. `key` tells this chart from the others. */
export function bars(key, rows, tone) {
  const most = Math.max(...rows.map(({ amount }) => amount));
  const row = ({ name, href, amount, text }) =>
    h(
      "li",
      href ? h("a", { href, "data-key": href }, name) : h("span", name),
      h("span.figure", text),
      h("span.track", h("span", { "data-tone": tone, style: { width: percent(amount, most) } })),
    );
  const [first, rest] = [rows.slice(0, USUAL_BARS), rows.slice(USUAL_BARS)];
  return h(
    "div",
    h("ul.bars", first.map(row)),
    rest.length > 0 &&
      h("details.more", { "data-key": key }, h("summary", `${count(rest.length)} more`), h("ul.bars", rest.map(row))),
  );
}

/** A figure over time, under its limit if it has one. */
export function steps({ title, note, is_usd, limit, points }, began) {
  const [shown, [end, latest]] = [is_usd ? usd : count, points.at(-1)];
  const start = Math.min(began, points[0][0]);
  const top = 1.1 * Math.max(limit ?? 0, ...points.map(([, value]) => value)) || 1;
  const [x, y] = [(at) => (96 * (at - start)) / (end - start || 1), (value) => 100 - (100 * Math.max(value, 0)) / top];
  const line = `M0 100${points.map(([at, value]) => `H${x(at)}V${y(value)}`).join("")}H100`;
  const reading = limit == null ? shown(latest) : `${shown(latest)} of ${shown(limit)}`;
  return h(
    "figure.gauge",
    { "data-tone": limit != null && latest >= 0.8 * limit ? "ask" : "accent" },
    h("div.reading", h("span", title), h("strong", reading)),
    note && h("small", note),
    svg(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": `${title}: ${reading}` },
      svg("path.area", { d: `${line}V100Z` }),
      svg("path.line", { d: line }),
      limit != null && svg("path.limit", { d: `M0 ${y(limit)}H100` }),
    ),
    h("figcaption", moment(start), moment(end)),
  );
}
