import { get, query } from "../api.js";
import { badge, empty, heading, table } from "../blocks.js";
import { button } from "../controls.js";
import { fill, h } from "../dom.js";
import { every } from "../every.js";
import { compact, moment, sessionTitle, usd } from "../format.js";

export const state = (session) => (session.ended_at ? badge("ended", "plain") : badge("open", "allow"));

export async function sessions({ isAdmin, signal }) {
  const body = h("div.card");
  let [known, next, shown] = [[], null, ""];
  const show = () => {
    if (shown === (shown = JSON.stringify([known, next]))) return;
    const advice = [
      "One opens when an agent first calls this server with a key",
      isAdmin && [", which you can ", h("a", { href: "/settings/keys" }, "issue")],
      ".",
    ];
    const more = next && h("footer.actions", button("Show older sessions", older, { "data-key": "older" }));
    fill(
      body,
      known.length
        ? [table(["Session", "State", "User", "Agent", "Spent", "Tokens", "Started"], known.map(row)), more]
        : empty("No sessions yet", advice),
    );
  };
  const newest = async () => {
    const page = await get("/sessions?limit=50");
    if (known.length <= page.data.length) next = page.next;
    known = [...page.data, ...known.filter(({ id }) => !page.data.some((session) => session.id === id))];
    show();
  };
  const older = async () => {
    const page = await get(`/sessions${query({ limit: 50, after: known.at(-1).id })}`);
    [known, next] = [[...known, ...page.data], page.next];
    show();
  };
  await newest();
  every(3000, signal, () => document.hidden || newest());
  return [heading("Sessions", "Each conversation of an agent, newest first."), body];
}

function row(session) {
  const { id, parent, workspace, user, agent, usage, created_at } = session;
  const about = [parent && "Sub-session", workspace].filter(Boolean).join(" · ");
  const title = [
    h("a.title", { href: `/sessions/${id}`, "data-key": id }, sessionTitle(session)),
    about && h("small", about),
  ];
  return [
    title,
    state(session),
    user,
    agent ?? "Unnamed",
    usd(usage.total_cost_usd),
    compact(usage.total_tokens),
    moment(created_at),
  ];
}
