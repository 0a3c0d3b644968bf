import { all, download, get, query, serverTime } from "../api.js";
import { card, empty, heading, table } from "../blocks.js";
import { button } from "../controls.js";
import { h } from "../dom.js";
import { capitalised, count, usd } from "../format.js";
import { DAYS, dayAfter, filterBar, oneOf } from "../parts/filters.js";

const GROUPINGS = ["team", "user", "model", "provider", "agent", "project", "day", "month"];
const FIGURES = [
  ["Cost", "cost_usd", usd],
  ["Assumed", "assumed_usd", usd],
  ["Denials", "denials", count],
  ["Questions", "questions", count],
  ["Approved", "approved", count],
  ["Declined", "declined", count],
];
/** A longer table is slow to draw, and is better read in a spreadsheet. */
const MAX_ROWS = 500;

export async function reports({ scope }) {
  const today = new Date(serverTime()).toISOString().slice(0, 10);
  const usual = { from: `${today.slice(0, 8)}01`, to: today, by: "team", within: "user" };
  const chosen = () => ({
    ...usual,
    ...Object.fromEntries(Object.entries(scope.params.value).filter(([, value]) => value)),
  });
  const wanted = () => {
    const { from, to, by, within, team } = chosen();
    return query({ since: from, until: dayAfter(to), by: within === "nothing" ? by : `${by},${within}`, team });
  };
  const report = scope.follow(() => get(`/report${wanted()}`), { ms: 30_000 });
  const [teams] = await Promise.all([all("/teams"), scope.loaded()]);
  const options = GROUPINGS.map((key) => [key, capitalised(key)]);
  const filters = [
    ...DAYS,
    { key: "by", label: "By", options },
    { key: "within", label: "Then by", options: [["nothing", "Nothing"], ...options] },
    oneOf("team", "Team", teams),
  ];
  const save = () => download(`/report.csv${wanted()}`, `checkrein-${chosen().from}-${chosen().to}.csv`);
  return [
    heading("Reports", "Spend, denials and approvals, by UTC day.", button("Download CSV", save)),
    h(
      "div.stack",
      filterBar(scope, filters, usual),
      scope.view(() => figures(report.value)),
    ),
  ];
}

function figures({ by, rows, total }) {
  if (!rows.length) return h("div.card", empty("Nothing happened on these days", "Choose others."));
  const cells = (row) => FIGURES.map(([, key, shown]) => shown(row[key]));
  const lines = rows.slice(0, MAX_ROWS).map((row) => [...by.map((key) => row[key] ?? "None"), ...cells(row)]);
  const sum = [...by.map((_, index) => (index ? "" : "Total")), ...cells(total)].map((cell) => h("strong", cell));
  const covered = total.covered_usd > 0 && ` Subscriptions cover ${usd(total.covered_usd)} of it.`;
  return card(
    `${usd(total.cost_usd)} spent`,
    rows.length > MAX_ROWS && h("small", `The first ${MAX_ROWS} of ${count(rows.length)} rows. The CSV has all.`),
    h("div.figures", table([...by.map(capitalised), ...FIGURES.map(([label]) => label)], [sum, ...lines])),
    h("p.help", "The cost includes what is assumed, for models whose price is not known.", covered),
  );
}
