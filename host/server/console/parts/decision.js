// A decision in full: the chain that made it, and its event.

import { badge, table } from "../blocks.js";
import { h, marked } from "../dom.js";
import { micros } from "../format.js";

const DIFF_CLASSES = { "+": "added", "-": "removed" };
const TONES = { abstain: "plain", error: "deny" };

export function decisionInFull({ phase, steps, event, micros: total }) {
  const row = ({ policy, handler, level, verdict, reason, shadow, micros: time }) => [
    h("strong", { title: handler }, policy),
    level,
    [badge(verdict, TONES[verdict]), shadow && badge("shadow", "plain"), reason && h("small", marked(reason))],
    micros(time),
  ];
  const judged = steps.length
    ? [
        table(["Policy", "Level", "Verdict", "Time"], steps.map(row)),
        h("p.help", `The whole chain took ${micros(total)}.`),
      ]
    : h("p.help", "No policy judged this.");
  const views = { file_change: diffs, http_request: request, tool_definitions: tools };
  const data = views[phase]?.(event) ?? JSON.stringify(event.data, null, 2);
  return [judged, h("pre", { tabindex: 0 }, data)];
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
