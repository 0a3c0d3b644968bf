import { get, post, remove } from "../api.js";
import { card, empty, facts, heading } from "../blocks.js";
import { steps } from "../charts.js";
import { button } from "../controls.js";
import { confirmed } from "../dialog.js";
import { fill, h } from "../dom.js";
import { every } from "../every.js";
import { form, labelled } from "../form.js";
import { compact, moment, sessionTitle, short, usd } from "../format.js";
import { editPolicy } from "../parts/policy-form.js";
import { policyList } from "../parts/policy-list.js";
import { timeline } from "../parts/timeline.js";
import { state } from "./sessions.js";

/** Charts read the whole session, so they follow it more slowly than the timeline does. */
const CHART_MS = 4000;

export async function session({ id, me, isAdmin, inbox, signal }) {
  const path = `/sessions/${id}`;
  const [top, waiting, charts, panel] = [h("div"), h("div"), h("div.stack"), h("div")];
  let [current, isStale] = [await get(path), false];

  const showTop = () => {
    const { user, team, agent, workspace, parent, usage, created_at, ended_at } = current;
    const end = () =>
      confirmed(
        "End this session?",
        "Its agent and sub-agents will be denied everything from now on.",
        "End session",
        () => remove(path).then(() => location.reload()),
      );
    fill(
      top,
      h("a.back", { href: "/sessions" }, "Sessions"),
      heading(
        sessionTitle(current),
        null,
        !ended_at && me.role !== "auditor" && button("End session", end, { "data-key": "end" }),
      ),
      facts([
        ["State", state(current)],
        ["User", user],
        ["Team", team],
        ["Agent", agent],
        ["Spent", usd(usage.total_cost_usd)],
        ["Tokens", compact(usage.total_tokens)],
        ["Started", moment(created_at)],
        ["Workspace", workspace],
        ["Parent", parent && h("a", { href: `/sessions/${parent}` }, short(parent))],
      ]),
    );
  };
  const showCharts = async () => {
    const { series } = await get(`${path}/chart`);
    const hint =
      !series.some(({ is_usd }) => !is_usd) &&
      h("p.help", "A risk score is charted here once a policy has given points.");
    fill(
      charts,
      card(
        "Spend and risk",
        null,
        series.map((one) => steps(one, Date.parse(current.created_at))),
        hint,
      ),
    );
  };
  const showWaiting = () => {
    const isAsked = inbox.pending.some((approval) => approval.session === id);
    fill(
      waiting,
      isAsked &&
        h(
          "a.notice",
          { href: "/approvals", "data-tone": "ask", "data-key": "asked" },
          "This session is waiting for an approval. Answer it",
        ),
    );
  };
  const events = await timeline(id, signal, () => (isStale = true));
  every(CHART_MS, signal, async () => {
    if (!isStale) return;
    [isStale, current] = [false, await get(path)];
    showTop();
    await Promise.all([showCharts(), own.refresh()]);
  });
  inbox.addEventListener("change", showWaiting, { signal });
  const own = ownPolicies(panel, path, {
    isAdmin,
    isOpen: !current.ended_at,
    isOwn: isAdmin || (me.role === "user" && me.user === current.user),
  });
  showTop();
  showWaiting();
  // The timeline is shown without waiting for these.
  Promise.all([showCharts(), own.refresh()]).catch((error) => fill(charts, h("p.error", error.message)));
  return [top, waiting, h("div.split", events, h("div.stack", charts, panel))];
}

function ownPolicies(panel, session, { isAdmin, isOpen, isOwn }) {
  const path = `${session}/policies`;
  const nothing = empty(
    "None of its own",
    isOpen
      ? "Add a rule for this session alone. The server's policies apply either way."
      : "A session's policies end with it.",
  );
  const list = policyList(path, { nothing, mayChange: (policy) => isAdmin || (isOwn && !policy.locked) });
  const add = (draft) => editPolicy({ path, draft, saved: list.refresh });
  const wish = h("input", { placeholder: "Ask me before any shell command" });
  const draft = async () => add(await post(`${session}/policy-draft`, { text: wish.value }));
  const inWords = form(
    [{ label: "Draft it", kind: "plain", work: draft }],
    labelled("Add one in plain words", "text", wish, "A model drafts it, and you see it before it applies."),
  );
  fill(
    panel,
    card("Session policies", isOpen && isOwn && button("Add", () => add()), list.node, isOpen && isOwn && inWords),
  );
  return list;
}
