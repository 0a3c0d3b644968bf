// An agent's loops and their gates. Edits lie over the configuration, and that over a template.

import { Refusal } from "../api.js";
import { badge, card } from "../blocks.js";
import { button } from "../controls.js";
import { confirmed, dialog } from "../dialog.js";
import { fill, h } from "../dom.js";
import { form, labelled, select } from "../form.js";
import { words } from "../format.js";
import { keyOf, loopFields, merged } from "./loop-fields.js";

const BUILT_IN = ["standard", "goal", "mission"];

/** `save` takes all the edits to `loops`. */
export function loops(details, handlers, save) {
  const [configured, edits] = [details.configured.loops ?? {}, details.edits.loops ?? {}];
  const ids = [...new Set([...BUILT_IN, ...Object.keys(configured), ...Object.keys(edits)])];
  const kindOf = (id) => (BUILT_IN.includes(id) ? id : (edits[id]?.template ?? configured[id]?.template ?? "blank"));
  const bodyOf = (id, kind) =>
    loopFields(details, handlers, { id, kind, configured: configured[id], edits: edits[id] });

  const edit = (id) =>
    dialog(`The loop ${id}`, (close) => {
      const { node, read } = bodyOf(id, kindOf(id));
      return form([{ label: "Save", work: () => save({ ...edits, [id]: read() }).then(close) }], node);
    });
  const create = () =>
    dialog("A new loop", (close) => {
      const id = h("input", { placeholder: "release-check" });
      const kind = select(
        Object.keys(details.loop_templates).map((name) => [name, words(name)]),
        "safe",
        { onchange: () => show() },
      );
      const place = h("div.stack");
      let body;
      const show = () => fill(place, (body = bodyOf("*", kind.value)).node);
      show();
      const work = async () => {
        const name = id.value.trim();
        if (!name || ids.includes(name))
          throw new Refusal({ field: "id", message: "Give it a key that no other loop has." });
        await save({ ...edits, [name]: { ...body.read(), template: kind.value } }).catch((error) => {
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
      confirmed(`${verb} ${id}?`, "What was set for it here is lost.", verb, () => save({ ...edits, [id]: undefined }));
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
