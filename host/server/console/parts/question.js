// The card of one question.

import { get, lastHeard, serverTime } from "../api.js";
import { badge, notice } from "../blocks.js";
import { button } from "../controls.js";
import { fill, h, marked } from "../dom.js";
import { capitalised, count, sessionTitle, short, span } from "../format.js";

const TONES = { $: "command", "+": "allow", "-": "deny" };
/** After this many lines, only those that say what is run or which file is meant are shown at first. */
const FOLD_AFTER = 40;
/** The content of a file, or of a long value. */
const CONTENT = /^([-+]| (?!\*\*\* )|$)/;

const AFTER_A_YES = {
  ALLOW: ["Approved", "allow"],
  DENY: ["Approved, then denied", "deny"],
  ASK: ["Approved, then asked again", "ask"],
};

/** What came of a question, and its tone. A yes is not the last word, since the policies then run again. */
export function outcome({ status, decision }) {
  if (status === "accepted") return AFTER_A_YES[decision] ?? ["Approved, not yet decided", "plain"];
  return [capitalised(status), status === "declined" ? "deny" : "plain"];
}

export function outcomeNotice(approval) {
  const [text, tone] = outcome(approval);
  return notice(
    tone,
    "This no longer waits. ",
    text,
    approval.answered_by && `. Answered by ${approval.answered_by}`,
    ".",
  );
}

function line(text) {
  // In a command a carriage return is no line's end, so there it stays in plain sight.
  const hasReturn = text.endsWith("\r") && text[0] !== "$";
  const end = hasReturn && h("i", { title: "This line ends with CRLF" }, " ↵");
  return h("span", { "data-tone": TONES[text[0]] }, hasReturn ? text.slice(0, -1) : text, end, "\n");
}

function showAction(place, lines) {
  const isFolded = (index) => index >= FOLD_AFTER && CONTENT.test(lines[index]);
  const shown = lines.map((text, index) =>
    isFolded(index) ? !isFolded(index - 1) && h("span.routine", "⋯\n") : line(text),
  );
  const unfold = () => fill(place, lines.map(line)).focus({ preventScroll: true });
  const more = lines.some((_, index) => isFolded(index));
  fill(place, shown, more && button(`Show all ${count(lines.length)} lines`, unfold, { class: "link" }));
}

/** `answer` is given the body of an answer. `sessionOf` reads a session. */
export function question(approval, { me, answer, sessionOf, onchoose }) {
  const { id, session, user, event, summary, asks, expires_at, team, approvers, can_accept } = approval;
  const session_scope = can_accept && approval.session_scope;
  const oninput = () => message.toggleAttribute("data-edited", message.value !== "");
  const message = h("input", {
    "aria-label": "Reason",
    placeholder: "A reason, which the model reads",
    maxlength: 10_000,
    oninput,
  });
  const [action, left, link] = [
    h("pre.action", { tabindex: 0 }, "Loading…"),
    h("span.left"),
    h("a", { href: `/sessions/${session}` }, short(session)),
  ];
  const choice = (label, key, body, kind) =>
    button(
      [label, h("kbd", { "aria-hidden": "true" }, key)],
      () => answer({ ...body, message: message.value.trim() || null }),
      {
        "aria-keyshortcuts": key,
        class: kind,
      },
    );
  const keys = {
    a: can_accept && choice("Approve", "A", { action: "accept" }, "primary"),
    d: me.role !== "auditor" && choice("Decline", "D", { action: "decline" }),
    s: session_scope && choice("Approve for this session", "S", { action: "accept", scope: "session" }, "quiet"),
  };

  let [isRead, isOver] = [false, false];
  const tick = () => {
    const time = Date.parse(expires_at) - serverTime();
    const isOpen = !isOver && !lastHeard.value && time > 0;
    fill(left, isOver ? null : lastHeard.value ? "Not known" : time > 0 ? `${span(time)} left` : "Expired");
    // Nothing can be approved before it can be read.
    for (const [key, control] of Object.entries(keys))
      if (control) control.disabled = !isOpen || (key !== "d" && !isRead);
  };
  const read = () =>
    get(`/approvals/${id}/text`).then(
      ({ lines }) => {
        showAction(action, lines.length ? lines : [summary]);
        isRead = true;
        tick();
      },
      (error) => fill(action, h("span", error.message), button("Try again", read, { class: "link" })),
    );
  read();
  sessionOf(session).then(
    (own) => fill(link, sessionTitle(own), own.agent && ` · ${own.agent}`),
    () => link.removeAttribute("href"),
  );
  tick();

  const why = asks.map(({ policy, level, reason }) =>
    h("li", h("strong", policy ?? "Checkrein"), level && badge(level, "plain"), h("p", marked(reason))),
  );
  const title = event.type === "tool_call" ? event.data.name : capitalised(summary);
  const controls = h("div.stack.answer", keys.d && message, h("footer.actions", Object.values(keys)));
  const node = h(
    "article.card.question",
    { tabindex: 0, onfocusin: onchoose, onpointerdown: onchoose },
    h("header", h("div", h("h2", title), h("small", `${user} · `, team && `${team} · `, link)), left),
    action,
    h("ul.asks", why),
    session_scope && h("p", h("small", marked(`An approval for this session covers ${session_scope}.`))),
    approvers && h("p", h("small", `It must be approved by ${approvers}.`)),
    controls,
  );

  /** Puts what came of it in the place of its controls. */
  const close = (dismiss) => {
    if (isOver) return;
    isOver = true;
    tick();
    const show = (words) => fill(controls, words, h("footer.actions", button("Dismiss", dismiss)));
    show(notice("plain", "This no longer waits."));
    get(`/approvals/${id}?wait=5`).then(
      (now) => show(outcomeNotice(now)),
      () => {},
    );
  };
  return { node, keys, tick, close };
}
