import { all, get, post, remove } from "../api.js";
import { card, empty, facts, heading } from "../blocks.js";
import { button } from "../controls.js";
import { confirmed } from "../dialog.js";
import { h } from "../dom.js";
import { form, labelled, select } from "../form.js";
import { compact, cost, moment, sessionTitle, short } from "../format.js";
import { asLastSeen } from "../navigation.js";
import { gauges } from "../parts/gauges.js";
import { editPolicy } from "../parts/policy-form.js";
import { policyList } from "../parts/policy-list.js";
import { KIND_OPTIONS, timeline } from "../parts/timeline.js";
import { computed } from "../vendor/signals-core.js";
import { denials, state } from "./sessions.js";

export async function session({ id, me, isAdmin, inbox, scope }) {
  const path = `/sessions/${id}`;
  const current = scope.follow(() => get(path), { ms: 2000 });
  const children = scope.follow(() => get(`/sessions?parent=${id}&limit=200`));
  // A chart reads the whole session, so it is read again only when the session has spent or ended, and now and then.
  const chart = scope.follow(() => get(`${path}/chart`), { ms: 6000, also: current, isSlow: true });
  const nothing = empty(
    "No such events yet",
    "They appear here as the agent works. A sub-session's are on its own page.",
  );
  const events = timeline(scope, () => ({ session: id }), { nothing, ms: 1000 });
  const policies = scope.follow(() => all(`${path}/policies`));
  const [handlers] = await Promise.all([all("/policy-registry"), scope.loaded()]);

  const onchange = () => scope.setParams({ kind: kind.value, show: "" });
  const kind = select(KIND_OPTIONS, scope.params.value.kind, { "aria-label": "Show", onchange });
  const waiting = () => {
    const asked = inbox.pending.value?.find((approval) => approval.session === id);
    const link = asked && { href: `/approvals/${asked.id}`, "data-tone": "ask", "data-key": "asked" };
    return (
      asked && h("a.notice", link, `This session is waiting for an approval. ${asked.can_accept ? "Answer" : "See"} it`)
    );
  };
  const charts = () =>
    chart.value && card("Spend and risk", null, gauges(chart.value.series, Date.parse(current.peek().created_at)));
  const isOwn = isAdmin || (me.role === "user" && me.user === current.value.user);
  const own = ownPolicies({
    scope,
    session: path,
    policies,
    handlers,
    isAdmin,
    isOwn,
    isOpen: computed(() => !current.value.ended_at),
  });
  return [
    scope.view(() => top(current.value, me)),
    scope.view(waiting),
    h(
      "div.split",
      card("Timeline", kind, events),
      h(
        "div.stack",
        scope.view(charts),
        scope.view(() => subSessions(children.value)),
        own,
      ),
    ),
  ];
}

function top(current, me) {
  const { id, name, user, team, agent, workspace, parent, usage, created_at, ended_at } = current;
  const afresh =
    /^default\b/.test(name) && " A client that names no session then opens a new one. To stop it, revoke its key.";
  const consequence = ["Its agent and sub-agents will be denied everything from now on.", afresh];
  const end = () => confirmed("End this session?", consequence, "End session", () => remove(`/sessions/${id}`));
  const filtered = (key, value) =>
    value && h("a", { href: `/sessions?${new URLSearchParams({ [key]: value })}`, "data-key": key }, value);
  return [
    h("a.back", { href: asLastSeen("/sessions"), "data-key": "back" }, "Sessions"),
    heading(
      sessionTitle(current),
      null,
      !ended_at && me.role !== "auditor" && button("End session", end, { "data-key": "end" }),
    ),
    facts([
      ["State", state(current)],
      ["User", filtered("user", user)],
      ["Team", filtered("team", team)],
      ["Agent", agent],
      ["Spent", cost(usage)],
      ["Tokens", compact(usage.total_tokens)],
      ["Started", moment(created_at)],
      ["Ended", ended_at && moment(ended_at)],
      ["Workspace", workspace],
      ["Parent", parent && h("a", { href: `/sessions/${parent}`, "data-key": "parent" }, short(parent))],
    ]),
  ];
}

function subSessions({ data, next }) {
  const item = (child) =>
    h(
      "li",
      h(
        "div.about",
        h("a.title", { href: `/sessions/${child.id}`, "data-key": child.id }, sessionTitle(child)),
        h("small", cost(child.usage), " · ", moment(child.created_at)),
      ),
      h("span.marks", state(child), denials(child)),
    );
  return (
    data.length > 0 &&
    card("Sub-sessions", next && h("small", `The latest ${data.length}`), h("ul.policies.narrow", data.map(item)))
  );
}

function ownPolicies({ scope, session: own, policies, handlers, isAdmin, isOwn, isOpen }) {
  const level = { path: `${own}/policies`, policies, handlers };
  const mayChange = (policy) => isAdmin || (isOwn && !policy.locked);
  const list = () => {
    const advice = isOpen.value
      ? "Add a rule for this session alone. The server's policies apply either way."
      : "A session's policies end with it.";
    return policyList(level, policies.value, { mayChange }) || empty("None of its own", advice);
  };
  const wish = h("input", { placeholder: "Ask me before any shell command" });
  const work = async () => {
    const draft = await post(`${own}/policy-draft`, { text: wish.value });
    if (!scope.ended.aborted) editPolicy(level, { draft });
  };
  const inWords = form(
    [{ label: "Draft it", kind: "plain", work }],
    labelled("Add one in plain words", "text", wish, "A model drafts it, and you see it before it applies."),
  );
  const add = button("Add", () => editPolicy(level));
  scope.effect(() => void (add.hidden = inWords.hidden = !isOwn || !isOpen.value));
  return card("Session policies", add, scope.view(list), inWords);
}
