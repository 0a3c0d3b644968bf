import { all, get, query } from "../api.js";
import { badge, empty, heading, table } from "../blocks.js";
import { button } from "../controls.js";
import { h } from "../dom.js";
import { compact, cost, counted, moment, sessionTitle } from "../format.js";
import { between, DAYS, filterBar, isFiltered, oneOf } from "../parts/filters.js";

const PAGE = 50;
const MOST = 1000;
const COLUMNS = ["Session", "State", "User", "Spent", "Started"];

export const state = (session) => (session.ended_at ? badge("ended", "plain") : badge("open", "allow"));
export const denials = ({ denials: times }) => times > 0 && badge(counted(times, "denial"), "deny");

/** A page of a search can be short, so pages are read until there are enough sessions or no more. */
async function find(filter, limit, after) {
  const { data, next } = await get(`/sessions${query({ ...filter, limit, after })}`);
  if (!next || data.length === limit) return { data, next };
  const rest = await find(filter, limit - data.length, next);
  return { ...rest, data: [...data, ...rest.data] };
}

export async function sessions({ isAdmin, scope }) {
  const shown = () => Math.min(Number(scope.params.value.show) || PAGE, MOST);
  // All that is shown is read again, so that no row goes out of date and none is left out.
  const found = scope.follow(() => {
    const { search, user, team, agent, decision, state: own, ...days } = scope.params.value;
    return find({ search, user, team, agent, decision, state: own, ...between(days) }, shown());
  });
  const [teams, agents] = await Promise.all([all("/teams"), all("/agents"), scope.loaded()]);
  const filters = filterBar(scope, [
    { key: "search", label: "Search", type: "search", placeholder: "Title, project, user or id" },
    { key: "user", label: "User", placeholder: "Anyone" },
    oneOf("team", "Team", teams),
    oneOf("agent", "Agent", agents),
    {
      key: "decision",
      label: "Decision",
      options: [
        ["", "Any"],
        ["DENY", "Had a denial"],
        ["ASK", "Had a question"],
      ],
    },
    {
      key: "state",
      label: "State",
      options: [
        ["", "Any"],
        ["open", "Open"],
        ["ended", "Ended"],
      ],
    },
    ...DAYS,
  ]);
  const list = () => {
    const { data, next } = found.value;
    const issue = isAdmin && [", which you can ", h("a", { href: "/settings/keys" }, "issue")];
    const nothing = isFiltered(scope)
      ? empty("No session matches", "Try other words, or clear the filters.")
      : empty("No sessions yet", "One opens when an agent first calls this server with a key", issue, ".");
    const more =
      shown() < MOST
        ? button("Show older sessions", () => scope.setParams({ show: shown() + PAGE }), { "data-key": "older" })
        : h("p.help", "Use the filters to find older ones.");
    return [table(COLUMNS, data.map(row), nothing), next && h("footer.actions", more)];
  };
  return [
    heading("Sessions", "Each conversation of an agent, newest first."),
    h("div.stack", filters, scope.view(list, "div.card")),
  ];
}

function row(session) {
  const { id, parent, workspace, user, team, agent, usage, created_at } = session;
  const about = [parent && "Sub-session", workspace].filter(Boolean).join(" · ");
  const title = [
    h("a.title", { href: `/sessions/${id}`, "data-key": id }, sessionTitle(session)),
    about && h("small", about),
  ];
  return [
    title,
    h("span.marks", state(session), denials(session)),
    [user, h("small", [team, agent].filter(Boolean).join(" · "))],
    [cost(usage), h("small.whole", `${compact(usage.total_tokens)} tokens`)],
    moment(created_at),
  ];
}
