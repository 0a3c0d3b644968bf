// An agent's loops and their gates. Edits lie over the configuration, and that over a template.

import { Refusal } from "../api.js";
import { confirmed, dialog } from "../dialog.js";
import { badge, button, card, fill, h, prose } from "../dom.js";
import { fields, plain } from "../fields.js";
import { form, group, labelled, select } from "../form.js";
import { headline, words } from "../format.js";

const BUILT_IN = ["standard", "goal", "mission"];
const CHECKING = ["test_command", "test_timeout_seconds", "verifier", "guidance"];
const handlerOf = (key) => (key.includes(".") ? key : `loop.${key}`);

/** The gates that are on after some layers, with their parameters, by handler. */
function merged(...layers) {
  const gates = new Map();
  for (const [key, gate] of layers.flatMap((layer) => Object.entries(layer?.gates ?? {}))) {
    if (gate === false) gates.delete(handlerOf(key));
    else gates.set(handlerOf(key), { ...gates.get(handlerOf(key)), ...gate });
  }
  return gates;
}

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
    const gates = [...merged(details.loop_templates[kindOf(id)], configured[id], edits[id]).keys()].map((handler) =>
      handler.replace(/^loop\./, ""),
    );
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

function loopFields({ schema, loop_templates }, handlers, { id, kind, configured, edits }) {
  const [path, template] = [`loops.${id}`, loop_templates[kind]];
  const omit = [
    "gates",
    "template",
    ...(["goal", "mission"].includes(kind) ? [] : CHECKING),
    kind !== "mission" && "max_retries_per_story",
  ];
  const general = fields(plain(schema.properties.loops, schema).additionalProperties, {
    root: schema,
    path,
    value: edits,
    usual: { ...template, ...configured },
    omit,
  });
  const [usual, now] = [merged(template, configured), merged(template, configured, edits)];

  const gate = ({ handler, description, params_schema }) => {
    const key =
      Object.keys({ ...edits?.gates, ...configured?.gates }).find((own) => handlerOf(own) === handler) ??
      handler.replace(/^loop\./, "");
    const value = edits?.gates?.[key]?.constructor === Object ? edits.gates[key] : undefined;
    const params = fields(params_schema, { path: `${path}.gates.${key}`, value, usual: usual.get(handler) });
    const box = h("input", {
      type: "checkbox",
      checked: now.has(handler),
      onchange: () => (fold.hidden = !box.checked),
    });
    const fold = h("details", { hidden: !box.checked }, h("summary", "Parameters"), params.node);
    const node = h(
      "div.gate",
      { "data-path": `${path}.gates.${key}` },
      h("label", box, h("strong", words(key))),
      h("p.help", prose(headline(description))),
      h("p.error", { role: "alert" }),
      fold,
    );
    const switched = () => (box.checked === usual.has(handler) ? undefined : box.checked);
    return { node, read: () => [key, (box.checked ? params.read() : undefined) ?? switched()] };
  };
  const gates = handlers
    .filter(({ handler }) => handler.startsWith("loop.") || usual.has(handler) || now.has(handler))
    .map(gate);
  const read = () => {
    const changed = gates.map((one) => one.read()).filter(([, value]) => value !== undefined);
    const all = { ...general.read(), gates: changed.length ? Object.fromEntries(changed) : undefined };
    return Object.values(all).some((value) => value !== undefined) ? all : undefined;
  };
  return {
    node: [
      group(
        "Gates",
        `${path}.gates`,
        null,
        gates.map(({ node }) => node),
      ),
      general.node,
    ],
    read,
  };
}
