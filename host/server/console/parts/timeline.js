// Audit records, newest first. Only the latest are loaded until older ones are asked for.

import { get, query } from "../api.js";
import { badge } from "../blocks.js";
import { button } from "../controls.js";
import { h, marked } from "../dom.js";
import { clock, date, short } from "../format.js";
import { computed } from "../vendor/signals-core.js";
import { changeInFull, changeInWords } from "./change.js";
import { decisionInFull } from "./decision.js";

const PAGE = 60;
const MAX_PAGE = 1000;

/** The kinds of record that can be chosen, each with its label and its filter. */
const KINDS = {
  "": ["All events", {}],
  denials: ["Denials", { decision: "DENY" }],
  questions: ["Questions", { decision: "ASK" }],
  changes: ["Changes and answers", { phase: "change" }],
  calls: ["Tool calls", { phase: "tool_call" }],
  files: ["File changes", { phase: "file_change" }],
  connections: ["Connections", { phase: "network" }],
  requests: ["HTTP requests", { phase: "http_request" }],
  tools: ["Tool definitions", { phase: "tool_definitions" }],
  models: ["Model requests", { phase: "llm_request" }],
};
export const KIND_OPTIONS = Object.entries(KINDS).map(([key, [label]]) => [key, label]);

/** `filter` gives the query. The address's `kind` narrows it, and its `show` says how many records were asked for. */
export function timeline(scope, filter, { nothing, ms, namesSessions }) {
  const wanted = computed(() => JSON.stringify({ ...filter(), ...KINDS[scope.params.value.kind]?.[1] }));
  const read = (text, more) => get(`/audit${query({ ...JSON.parse(text), ...more })}`);
  // Records never change, so each is read and drawn once.
  let [held, drawn] = [{}, new Map()];
  const extent = scope.follow(
    async () => {
      const [text, earlier] = [wanted.value, held];
      const newer =
        earlier.text === text &&
        earlier.data.length > 0 &&
        (await read(text, { order: "asc", after: earlier.data[0].id, limit: MAX_PAGE }));
      if (newer && !newer.next) {
        if (held === earlier) held = { ...earlier, data: [...newer.data.toReversed(), ...earlier.data] };
      } else {
        const page = await read(text, { limit: Math.min(Number(scope.params.peek().show) || PAGE, MAX_PAGE) });
        if (text === wanted.peek()) [held, drawn] = [{ ...page, text }, new Map()];
      }
      return [held.text, held.data?.[0]?.id, held.data?.length];
    },
    { ms },
  );
  const showOlder = async () => {
    const { text, next } = held;
    const page = await read(text, { after: next, limit: PAGE });
    if (held.text !== text || held.next !== next) return;
    held = { text, next: page.next, data: [...held.data, ...page.data] };
    scope.setParams({ show: held.data.length });
    await extent.refresh();
  };

  const [list, more] = [h("ol.timeline"), h("footer.actions", button("Show older events", showOlder))];
  const once = (key, draw) => drawn.get(key) ?? drawn.set(key, draw()).get(key);
  scope.effect(() => {
    const records = (extent.value && held.data) ?? [];
    const items = records.flatMap((record, index) => {
      const day = date(record.at);
      const isNewDay = index === 0 || day !== date(records[index - 1].at);
      return [isNewDay && once(day, () => h("li.day", day)), once(record.id, () => entry(record, namesSessions))];
    });
    arrange(list, items.filter(Boolean));
    [more.hidden, nothing.hidden] = [!held.next, records.length > 0];
  });
  return [nothing, list, more];
}

/** Gives a list these items, and leaves in place those that it has, with their focus and their selected text. */
function arrange(list, items) {
  const wanted = new Set(items);
  Array.from(list.children).forEach((item) => wanted.has(item) || item.remove());
  let next = list.firstChild;
  for (const item of items) {
    if (item === next) next = next.nextSibling;
    else list.insertBefore(item, next);
  }
}

function changeLine(record) {
  const { action, data } = record.event;
  const [sentence, more] = changeInWords(record);
  const answer = data?.status === "accepted" ? badge("Approved", "allow") : badge("Declined", "deny");
  const marks = {
    "approval.answered": answer,
    "approval.concluded": badge(record.decision),
    "budget.alert": badge("Alert", "ask"),
  };
  return [
    marks[action] ?? badge("Change", "accent"),
    h("span", marked(sentence)),
    more && h("small.clamp", marked(more)),
  ];
}

function decisionLine({ phase, decision, summary, policy, reason, approved, standing_approvals, steps, event }) {
  const objections = { deny: "denied", error: "denied", ask: "asked about" };
  const shadows = steps.filter(({ shadow, verdict }) => shadow && objections[verdict] && decision !== "DENY");
  const isAction = ["tool_call", "request", "file_change"].includes(phase) || event?.data?.sends === true;
  const isRoutine = decision === "ALLOW" && !isAction && !shadows.length;
  const approval = standing_approvals.length
    ? marked(`Covered by a standing approval of ${standing_approvals.join("; ")}`)
    : "Approved by a person";
  const why = reason ? [h("strong", policy ?? "Checkrein"), " ", marked(reason)] : approved && approval;
  return [
    badge(decision, isRoutine ? "plain" : undefined),
    h("span", { class: isRoutine ? "routine" : phase === "tool_call" && "call" }, summary),
    why && h("small", why),
    shadows.map((step) =>
      h(
        "small",
        badge("shadow", "ask"),
        " ",
        h("strong", step.policy),
        ` would have ${objections[step.verdict]} this.`,
      ),
    ),
  ];
}

function entry(record, namesSessions) {
  const { at, phase, session, user, team, agent } = record;
  const isChange = phase === "change";
  const [mark, ...what] = isChange ? changeLine(record) : decisionLine(record);
  const who = namesSessions && !isChange && h("span.who", user, h("small", [team, agent].filter(Boolean).join(" · ")));
  const line = h("summary", h("time", { datetime: at, title: at }, clock(at)), mark, h("span.what", what), who);
  const link =
    namesSessions && session && h("a", { href: `/sessions/${session}` }, `Open the session ${short(session)}`);
  const ontoggle = () =>
    fold.children.length === 1 &&
    fold.append(h("div.chain", isChange ? changeInFull(record) : decisionInFull(record), link));
  const fold = h("details", { ontoggle }, line);
  return h("li", fold);
}
