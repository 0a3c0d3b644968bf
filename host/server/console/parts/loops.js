// An agent's loops and their gates. Edits lie over the configuration, and that over a template.

import { Refusal } from "../api.js";
import { badge, card } from "../blocks.js";
import { button, guarded } from "../controls.js";
import { confirmed, dialog } from "../dialog.js";
import { fill, h } from "../dom.js";
import { saving } from "../editing.js";
import { form, labelled, select } from "../form.js";
import { words } from "../format.js";
import { keyOf, loopFields, merged } from "./loop-fields.js";

const BUILT_IN = ["standard", "goal", "mission"];

export const loopKeys = ({ configured, edits }) => [
  ...new Set([...BUILT_IN, ...Object.keys({ ...configured.loops, ...edits.loops })]),
];

/** `agent` is the signal of the agent's details. `save` takes a loop's key, its edits, and the version that they are to. */
export function loops(agent, handlers, save) {
  const details = agent.value;
  const [configured, edits] = [details.configured.loops ?? {}, details.edits.loops ?? {}];
  const ids = loopKeys(details);
  const kindOf = (id) => (BUILT_IN.includes(id) ? id : (edits[id]?.template ?? configured[id]?.template ?? "blank"));
  const savingOf = (id, read, base) =>
    saving({
      read,
      base,
      current: () => ({ value: agent.peek().edits.loops?.[id], version: agent.peek().version }),
      send: (value, version) => save(id, value, version),
    });

  const edit = (id) =>
    dialog(`The loop ${id}`, (close) => {
      const { node, read } = loopFields(details, handlers, {
        id,
        kind: kindOf(id),
        configured: configured[id],
        edits: edits[id],
      });
      const work = savingOf(id, read);
      return form([{ label: "Save", work: () => work().then(close) }], node);
    });
  const create = () =>
    dialog("A new loop", (close) => {
      const id = h("input", { placeholder: "release-check" });
      const kind = select(
        Object.keys(details.loop_templates).map((name) => [name, words(name)]),
        "safe",
        { onchange: guarded(() => show()) },
      );
      const place = h("div.stack");
      let body;
      const show = () =>
        fill(place, (body = loopFields(details, handlers, { id: "*", kind: kind.value, edits: body?.typed() })).node);
      show();
      const work = async () => {
        const name = id.value.trim();
        if (!name || ids.includes(name) || agent.peek().edits.loops?.[name])
          throw new Refusal({ field: "id", message: "Give it a key that no other loop has." });
        await savingOf(name, () => ({ ...body.read(), template: kind.value }), null)().catch((error) => {
          const renamed = ({ field, message }) => ({
            field: field === `loops.${name}` ? "id" : field?.replace(`loops.${name}.`, "loops.*."),
            message: message.replace(`${field}: `, ""),
          });
          throw new Refusal({ message: error.message, problems: error.problems.map(renamed) });
        });
        close();
      };
      return form(
        [{ label: "Create", work }],
        h(
          "div.fields",
          labelled("Key", "id", id, "It is chosen with `--loop KEY`, or `/KEY` before a prompt."),
          labelled("Template", "template", kind),
        ),
        place,
      );
    });

  const item = (id) => {
    const own = { ...configured[id], ...edits[id] };
    const gates = [...merged(details.loop_templates[kindOf(id)], configured[id], edits[id]).keys()].map(keyOf);
    const verb = BUILT_IN.includes(id) || configured[id] ? "Reset" : "Remove";
    const discard = () =>
      confirmed(
        `${verb} ${id}?`,
        "What was set for it here is lost.",
        verb,
        savingOf(id, () => undefined, edits[id]),
      );
    const title = h(
      "strong",
      own.name ?? words(id),
      own.enabled === false && badge("off", "plain"),
      edits[id] && badge("edited", "accent"),
    );
    const named = (action) => ({ class: "quiet", "aria-label": `${action} ${id}`, "data-key": `${action} ${id}` });
    return h(
      "li",
      h("div.about", title, h("small", h("code", `/${own.slash_command ?? id}`), ` ${gates.join(", ") || "no gates"}`)),
      h(
        "div.actions",
        button("Edit", () => edit(id), named("Edit")),
        edits[id] && button(verb, discard, named(verb)),
      ),
    );
  };
  return card("Loops", button("New loop", create, { "data-key": "new" }), h("ul.policies", ids.map(item)));
}
