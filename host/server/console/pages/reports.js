import { download, get, query } from "../api.js";
import { card, empty, heading, table } from "../blocks.js";
import { fill, h } from "../dom.js";
import { form, labelled, select } from "../form.js";
import { capitalised, count, usd } from "../format.js";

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

const day = (moment) => new Date(moment).toISOString().slice(0, 10);

export async function reports() {
  const [today, body] = [day(Date.now()), h("div")];
  const [first, last] = [`${today.slice(0, 8)}01`, today].map((value) => h("input", { type: "date", value }));
  const options = GROUPINGS.map((key) => [key, capitalised(key)]);
  const [outer, inner] = [select(options, "team"), select([["", "Nothing"], ...options], "user")];
  const wanted = () =>
    query({
      since: first.value,
      until: last.value && day(Date.parse(last.value) + 86_400_000),
      by: [outer.value, inner.value].filter(Boolean).join(),
    });
  const show = async () => fill(body, figures(await get(`/report${wanted()}`)));
  await show();
  const choice = form(
    [
      { label: "Show", work: show },
      {
        label: "Download CSV",
        work: () => download(`/report.csv${wanted()}`, `checkrein-${first.value}-${last.value}.csv`),
      },
    ],
    h(
      "div.tiles",
      labelled("First day", "since", first),
      labelled("Last day", "until", last),
      labelled("By", "by", outer),
      labelled("Then by", "", inner),
    ),
  );
  return [heading("Reports", "Spend, denials and approvals, by UTC day."), h("div.stack", h("div.card", choice), body)];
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
    table([...by.map(capitalised), ...FIGURES.map(([label]) => label)], [...lines, sum]),
    h("p.help", "The cost includes what is assumed, for models whose price is not known.", covered),
  );
}
