// A session's records, newest first. Only the latest are loaded until older ones are asked for.

import { get, query } from "../api.js";
import { badge, card, empty, table } from "../blocks.js";
import { button, guarded } from "../controls.js";
import { fill, h } from "../dom.js";
import { every } from "../every.js";
import { select } from "../form.js";
import { clock, micros } from "../format.js";

const PAGE = 60;
const POLL_MS = 1000;
const FILTERS = {
  "All events": {},
  "Tool calls": { phase: "tool_call" },
  "File changes": { phase: "file_change" },
  Connections: { phase: "network" },
  "HTTP requests": { phase: "http_request" },
  "Tool definitions": { phase: "tool_definitions" },
  "Model requests": { phase: "llm_request" },
  Questions: { decision: "ASK" },
  Denials: { decision: "DENY" },
};
const DIFF_CLASSES = { "+": "added", "-": "removed" };
const TONES = { abstain: "plain", error: "deny" };

/** `changed` is called when there are new records. */
export async function timeline(session, signal, changed) {
  const body = h("div");
  let view;
  const open = async (filter) => {
    const opened = (view = pages({ session, ...FILTERS[filter] }));
    await opened.older();
    if (opened === view) fill(body, opened.node);
  };
  await open("All events");
  every(POLL_MS, signal, async () => !document.hidden && (await view.newer()) && changed());
  const filter = select(Object.keys(FILTERS), "", {
    "aria-label": "Show",
    onchange: guarded(() => open(filter.value)),
  });
  return card("Timeline", filter, body);
}

function pages(filter) {
  const [list, nothing] = [
    h("ol.timeline"),
    empty("No such events yet", "They appear here as the agent works. A sub-session's are on its own page."),
  ];
  const read = (more) => get(`/audit${query({ ...filter, limit: PAGE, ...more })}`);
  let [newest, next] = [undefined, undefined];
  const older = async () => {
    const page = await read({ after: next });
    list.append(...page.data.map(entry));
    [newest, next] = [newest ?? page.data[0]?.id ?? 0, page.next];
    [more.hidden, nothing.hidden] = [!next, list.hasChildNodes()];
  };
  const newer = async () => {
    if (newest === undefined) return false;
    const { data } = await read({ order: "asc", after: newest, limit: 200 });
    data.forEach((record) => list.prepend(entry(record)));
    newest = data.at(-1)?.id ?? newest;
    nothing.hidden = list.hasChildNodes();
    return data.length > 0;
  };
  const more = h("footer.actions", button("Show older events", older));
  return { node: [nothing, list, more], older, newer };
}

function entry(record) {
  const { at, phase, decision, summary, policy, reason, approved, standing_approvals } = record;
  const isAction = ["tool_call", "request", "file_change"].includes(phase) || record.event?.data?.sends === true;
  const isRoutine = decision === "ALLOW" && !isAction;
  const mark = phase === "change" ? badge("change", "accent") : badge(decision, isRoutine ? "plain" : undefined);
  const approval = standing_approvals.length
    ? `Covered by a standing approval of ${standing_approvals.join("; ")}`
    : "Approved by a person";
  const why = reason ? [phase !== "change" && h("strong", policy ?? "Checkrein"), " ", reason] : approved && approval;
  const line = h(
    "summary",
    h("time", { datetime: at }, clock(at)),
    mark,
    h(
      "span.what",
      h("span", { class: isRoutine ? "routine" : phase === "tool_call" && "call" }, summary),
      why && h("small", why),
    ),
  );
  const ontoggle = () => fold.children.length === 1 && fold.append(chain(record));
  const fold = h("details", { ontoggle }, line);
  return h("li", fold);
}

/** The chain that made a decision. */
function chain({ phase, steps, event, user, micros: total }) {
  const row = ({ policy, handler, level, verdict, reason, shadow, micros: time }) => [
    h("strong", { title: handler }, policy),
    level,
    [badge(verdict, TONES[verdict]), shadow && badge("shadow", "plain"), reason && h("small", reason)],
    micros(time),
  ];
  const none = phase === "change" ? `Changed by ${user}.` : "No policy judged this.";
  const judged = steps.length
    ? [
        table(["Policy", "Level", "Verdict", "Time"], steps.map(row)),
        h("p.help", `The whole chain took ${micros(total)}.`),
      ]
    : h("p.help", none);
  const views = { file_change: diffs, http_request: request, tool_definitions: tools };
  const data = views[phase]?.(event) ?? JSON.stringify(event.data, null, 2);
  return h("div.chain", judged, h("pre", { tabindex: 0 }, data));
}

/** Each changed file, with as much of its diff as was recorded. */
function diffs({ data, diffs: texts = [] }) {
  const line = (text) => h("span", { class: DIFF_CLASSES[text[0]] }, `${text}\n`);
  return data.changes.flatMap(({ kind, from, path, target }, index) => [
    h(
      "strong",
      [kind.replace("_", " "), from && `${from} to`, path, target && `to ${target}`].filter(Boolean).join(" "),
    ),
    "\n",
    ...(texts[index]?.trimEnd().split("\n").map(line) ?? []),
  ]);
}

/** A request that the proxy read, with each ref if it was a push. */
function request({ data: { method, host, port, path, credential, refs = [] } }) {
  const ref = ({ name, old, new: next, change }) => {
    const text = `${change.replace("_", " ")} ${name} (${old.slice(0, 10)} to ${next.slice(0, 10)})\n`;
    return h("span", { class: ["force", "delete"].includes(change) && "removed" }, text);
  };
  const login = credential ? `\nwith the credential ${credential}\n` : "\n";
  return [h("strong", `${method} ${host}:${port}${path}`), login, ...refs.map(ref)];
}

/** Each tool as the model is told of it. */
function tools({ data }) {
  return data.tools.flatMap(({ name, description, input_schema, read_only }) => [
    h("strong", read_only ? `${name} (read-only)` : name),
    `\n${description}\n${JSON.stringify(input_schema)}\n\n`,
  ]);
}
