import { get, post } from "../api.js";
import { badge, card, empty, heading, table } from "../blocks.js";
import { button, guarded, toast } from "../controls.js";
import { fill, h } from "../dom.js";
import { every } from "../every.js";
import { moment, sessionTitle, short, span } from "../format.js";

/** After cards have moved, a tap or a key that was meant for another must not answer this one. */
const SETTLING_MS = 500;
const TONES = { $: "command", "+": "allow", "-": "deny" };

/** With an `id`, as in a link from the webhook, that question is chosen. */
export async function approvals({ id: linked, me, inbox, signal }) {
  const [list, nothing, history] = [
    h("div.stack"),
    h(
      "div.card",
      empty(
        "Nothing is waiting",
        "When a policy asks about an action, it appears here at once, and its agent waits for you.",
      ),
    ),
    h("div"),
  ];
  const cards = new Map();
  let [chosen, movedAt] = [undefined, -Infinity];
  const choose = (id) => {
    chosen = id;
    cards.forEach(({ node }, own) => (node.ariaCurrent = own === id ? "true" : null));
  };
  const isSettled = () => performance.now() - movedAt > SETTLING_MS;

  const show = () => {
    const waiting = inbox.pending.toSorted((one, other) => (other.id === linked) - (one.id === linked));
    const gone = [...cards.keys()].filter((id) => !waiting.some((approval) => approval.id === id));
    for (const id of gone) {
      cards.get(id).node.remove();
      cards.delete(id);
      movedAt = performance.now();
    }
    for (const approval of waiting.filter(({ id }) => !cards.has(id))) {
      cards.set(approval.id, question(approval, { me, inbox, isSettled, onfocusin: () => choose(approval.id) }));
      list.append(cards.get(approval.id).node);
    }
    if (!cards.has(chosen)) choose(cards.keys().next().value);
    nothing.hidden = cards.size > 0;
    if (gone.length) showHistory(history).catch(() => {});
  };
  const onKey = (event) => {
    if (event.target.matches("input") || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const [ids, step] = [[...cards.keys()], { j: 1, k: -1 }[event.key]];
    if (step) return cards.get(ids[ids.indexOf(chosen) + step])?.node.focus();
    return cards.get(chosen)?.keys[event.key]?.click();
  };
  inbox.addEventListener("change", show, { signal });
  addEventListener("keydown", guarded(onKey), { signal });
  every(1000, signal, () => cards.forEach(({ tick }) => tick()));
  await Promise.all([inbox.refresh(), showHistory(history)]);
  show();
  // Another question must not be taken for the one that the link was to.
  const isGone = linked && !cards.has(linked);
  if (isGone) choose(undefined);
  const notice =
    isGone && h("p.notice", { "data-tone": "ask" }, "The question that this link is to is not among these.");
  const keys = h("span.keys", h("kbd", "J"), h("kbd", "K"), " choose the next or the one before");
  return [
    heading("Approvals", "Actions that wait for a person, oldest first.", keys),
    h("div.stack", notice, nothing, list, history),
  ];
}

function question(approval, { me, inbox, isSettled, onfocusin }) {
  const { id, session, user, asks, expires_at, team, approvers, can_accept } = approval;
  const session_scope = can_accept && approval.session_scope;
  const message = h("input", {
    "aria-label": "Reason",
    placeholder: "A reason, which the model reads",
    maxlength: 10_000,
  });
  const [action, left, link] = [
    h("pre.action", { tabindex: 0 }, "Loading…"),
    h("span.left"),
    h("a", { href: `/sessions/${session}` }, short(session)),
  ];
  const title = h("h2", approval.event.data?.name ?? approval.event.type.replace("_", " "));
  const choice = (label, key, body, attributes) => {
    const answer = async () => {
      if (!isSettled()) return;
      const { decision, reason } = await post(`/approvals/${id}`, {
        ...body,
        message: message.value.trim() || null,
      }).finally(() => inbox.refresh());
      if (body.action === "decline") toast("Declined.", "ask");
      else if (decision === "DENY") toast(`Approved, and then denied after all: ${reason}`, "deny");
      else toast("Approved.");
    };
    return button([label, h("kbd", { "aria-hidden": "true" }, key)], answer, {
      "aria-keyshortcuts": key,
      ...attributes,
    });
  };
  // Nothing can be approved before it can be read.
  const keys = {
    a: can_accept ? choice("Approve", "A", { action: "accept" }, { class: "primary", disabled: true }) : undefined,
    d: me.role === "auditor" ? undefined : choice("Decline", "D", { action: "decline" }),
    s: session_scope
      ? choice(
          "Approve for this session",
          "S",
          { action: "accept", scope: "session" },
          { class: "quiet", disabled: true },
        )
      : undefined,
  };
  const showAction = ({ summary, lines }) => {
    fill(
      action,
      (lines.length ? lines : [summary]).map((line) => h("span", { "data-tone": TONES[line[0]] }, `${line}\n`)),
    );
    Object.values(keys).forEach((key) => key?.removeAttribute("disabled"));
  };
  get(`/approvals/${id}/text`).then(showAction, (error) => fill(action, `${error.message} Reload the page.`));
  get(`/sessions/${session}`).then(
    (own) => fill(link, sessionTitle(own), own.agent && ` · ${own.agent}`),
    () => link.removeAttribute("href"),
  );

  const tick = () => fill(left, `${span(new Date(expires_at) - Date.now())} left`);
  tick();
  const why = asks.map(({ policy, level, reason }) =>
    h("li", h("strong", policy ?? "Checkrein"), level && badge(level, "plain"), h("p", reason)),
  );
  const node = h(
    "article.card.question",
    { tabindex: 0, onfocusin },
    h("header", h("div", title, h("small", `${user} · `, team && `${team} · `, link)), left),
    action,
    h("ul.asks", why),
    session_scope && h("p", h("small", `An approval for this session covers ${session_scope}.`)),
    approvers && h("p", h("small", `It must be approved by ${approvers}.`)),
    keys.d && message,
    h("footer.actions", Object.values(keys)),
  );
  return { node, keys, tick };
}

async function showHistory(place) {
  const { data } = await get("/approvals?status=resolved&limit=10");
  const tone = (status) => ({ accepted: "allow", declined: "deny" })[status] ?? "plain";
  const row = (it) => [
    badge(it.status, tone(it.status)),
    h("a.clamp", { href: `/sessions/${it.session}` }, it.asks[0].reason),
    it.answered_by ?? "Nobody",
    moment(it.answered_at),
  ];
  fill(
    place,
    data.length > 0 && card("Recently answered", null, table(["Answer", "Question", "By", "When"], data.map(row))),
  );
}
