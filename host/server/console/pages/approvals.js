import { get, lastHeard, post } from "../api.js";
import { badge, card, empty, heading, notice, table } from "../blocks.js";
import { button, toast } from "../controls.js";
import { h, marked } from "../dom.js";
import { moment } from "../format.js";
import { outcome, outcomeNotice, question } from "../parts/question.js";
import { computed, signal, untracked } from "../vendor/signals-core.js";

/** After cards have moved, a tap or a key that was meant for another must not answer this one. */
const SETTLING_MS = 500;

/** With an `id`, as in a link from the webhook, that question comes first. */
export async function approvals({ id, me, inbox, scope }) {
  const missing = (error) => (error.status === 404 ? null : Promise.reject(error));
  const linked = !id ? undefined : scope.follow(() => get(`/approvals/${id}`).catch(missing), { also: inbox.pending });
  const answered = scope.follow(() => get("/approvals?status=resolved&limit=10"), { ms: 15_000, also: inbox.pending });
  await Promise.all([inbox.refresh(), scope.loaded()]);

  const isLinkLive = linked?.value?.status === "pending";
  const waiting = computed(() => [
    ...(linked?.value?.status === "pending" ? [linked.value] : []),
    ...inbox.pending.value.filter((approval) => approval.id !== id),
  ]);
  const nothing = () =>
    waiting.value.length === 0 &&
    h(
      "div.card",
      lastHeard.value
        ? empty("It is not known what waits", "The questions appear when the server is back.")
        : empty(
            "Nothing is waiting",
            "When a policy asks about an action, it appears here at once, and its agent waits for you.",
          ),
    );
  const more = () =>
    inbox.hasMore.value &&
    notice(
      "ask",
      "Newer questions wait too, and appear as these are answered. ",
      inbox.canShowMore.value && button("Show more", inbox.showMore, { class: "link" }),
    );
  const deadLink =
    linked &&
    !isLinkLive &&
    (linked.value ? outcomeNotice(linked.value) : notice("ask", "The question that this link is to was not found."));
  const keys = h("span.keys", h("kbd", "J"), h("kbd", "K"), " choose the next or the one before");
  return [
    heading("Approvals", "Actions that wait for a person, oldest first.", keys),
    h(
      "div.stack",
      deadLink,
      cards(scope, waiting, { me, choosesFirst: !deadLink }),
      scope.view(nothing),
      scope.view(more),
      scope.view(() => history(answered.value.data)),
    ),
  ];
}

function isInView(node) {
  const { top, bottom, height } = node.getBoundingClientRect();
  return Math.min(bottom, innerHeight) - Math.max(top, 0) >= 0.8 * Math.min(height, innerHeight);
}

/**
 * The cards, of which the keys answer the chosen one. The choice moves only when the reader moves it or answers, so a
 * chosen card that someone else has answered stays, and says so.
 */
function cards(scope, waiting, { me, choosesFirst }) {
  const [list, all, sessions] = [h("div.stack"), new Map(), new Map()];
  const [chosen, answering, dismissed] = [signal(), new Set(), new Set()];
  let [movedAt, isFirstDrawing] = [-Infinity, true];
  const sessionOf = (id) => sessions.get(id) ?? sessions.set(id, get(`/sessions/${id}`)).get(id);
  const neighbour = (id, step) => [...all.keys()][[...all.keys()].indexOf(id) + step];
  const bring = (id) => {
    chosen.value = id;
    all.get(id).node.focus({ preventScroll: true });
    all.get(id).node.scrollIntoView({ block: "nearest" });
  };
  const drop = (id) => {
    all.get(id)?.node.remove();
    all.delete(id);
    movedAt = performance.now();
  };
  const dismiss = (id) => {
    const next = chosen.value === id && (neighbour(id, 1) ?? neighbour(id, -1));
    dismissed.add(id);
    drop(id);
    if (next) bring(next);
    else draw();
  };
  const answer = async (id, body) => {
    if (performance.now() - movedAt < SETTLING_MS) return;
    answering.add(id);
    try {
      const now = await post(`/approvals/${id}`, body);
      const [text, tone] = outcome(now);
      toast(
        now.status === "accepted" && now.reason ? `${text}: ${now.reason}` : `${text}.`,
        now.status === "declined" ? "ask" : tone,
      );
      dismiss(id);
    } finally {
      answering.delete(id);
      draw();
    }
  };

  const draw = () => {
    const [now, kept] = [waiting.value.filter(({ id }) => !dismissed.has(id)), chosen.value];
    const ids = new Set(now.map(({ id }) => id));
    untracked(() => {
      for (const [id, { close }] of all) {
        if (ids.has(id) || answering.has(id)) continue;
        if (id === kept) close(() => dismiss(id));
        else drop(id);
      }
      const wasEmpty = all.size === 0;
      for (const approval of now.filter(({ id }) => !all.has(id))) {
        const { id } = approval;
        all.set(
          id,
          question(approval, {
            me,
            sessionOf,
            answer: (body) => answer(id, body),
            onchoose: () => (chosen.value = id),
          }),
        );
        list.append(all.get(id).node);
      }
      if (wasEmpty && all.size > 0 && choosesFirst) {
        chosen.value = now[0].id;
        if (!isFirstDrawing) movedAt = performance.now();
      }
      all.forEach(({ node }, id) => (node.ariaCurrent = id === chosen.value ? "true" : null));
      isFirstDrawing = false;
    });
  };

  const onKey = (event) => {
    const isForPage =
      !event.target.closest("input, dialog") && !(event.repeat || event.ctrlKey || event.metaKey || event.altKey);
    const key = isForPage && event.key.toLowerCase();
    const [step, own] = [{ j: 1, k: -1 }[key], all.get(chosen.value)];
    const next = step && (neighbour(chosen.value, step) ?? (own && chosen.value));
    if (next) return bring(next);
    if (!own?.keys[key]) return;
    if (isInView(own.node)) return own.keys[key].click();
    bring(chosen.value);
    movedAt = performance.now();
    toast("Nothing was answered, since the chosen question was out of view. Here it is.", "ask");
  };
  const tick = () => all.forEach((own) => own.tick());
  scope.effect(draw);
  scope.ended.addEventListener("abort", lastHeard.subscribe(tick));
  scope.every(1000, tick);
  addEventListener("keydown", onKey, { signal: scope.ended });
  return list;
}

function history(answered) {
  const row = (it) => [
    [
      h("a.clamp.call", { href: `/sessions/${it.session}`, "data-key": it.id }, it.summary),
      h("small.clamp", marked(it.decision === "DENY" && it.status === "accepted" ? it.reason : it.asks[0].reason)),
    ],
    badge(...outcome(it)),
    it.user,
    it.answered_by ?? "Nobody",
    moment(it.answered_at),
  ];
  return (
    answered.length > 0 &&
    card("Recently answered", null, table(["Action", "Outcome", "For", "By", "When"], answered.map(row)))
  );
}
