// The fields of one loop: its gates, each with its parameters, and its other settings.

import { h, prose } from "../dom.js";
import { fields, plain } from "../fields.js";
import { group } from "../form.js";
import { headline, words } from "../format.js";

const CHECKING = ["test_command", "test_timeout_seconds", "verifier", "guidance"];
const handlerOf = (key) => (key.includes(".") ? key : `loop.${key}`);
export const keyOf = (handler) => handler.replace(/^loop\./, "");

/** The gates that are on after some layers, with their parameters, by handler. */
export function merged(...layers) {
  const gates = new Map();
  for (const [key, gate] of layers.flatMap((layer) => Object.entries(layer?.gates ?? {}))) {
    if (gate === false) gates.delete(handlerOf(key));
    else gates.set(handlerOf(key), { ...gates.get(handlerOf(key)), ...gate });
  }
  return gates;
}

export function loopFields({ schema, loop_templates }, handlers, { id, kind, configured, edits }) {
  const [path, template] = [`loops.${id}`, loop_templates[kind]];
  const idle = [...(["goal", "mission"].includes(kind) ? [] : CHECKING), kind !== "mission" && "max_retries_per_story"];
  const general = fields(plain(schema.properties.loops, schema).additionalProperties, {
    root: schema,
    path,
    value: edits,
    usual: { ...template, ...configured },
    omit: ["gates", "template", ...idle],
  });
  const [usual, now] = [merged(template, configured), merged(template, configured, edits)];

  const gate = ({ handler, description, params_schema }) => {
    const key =
      Object.keys({ ...edits?.gates, ...configured?.gates }).find((own) => handlerOf(own) === handler) ??
      keyOf(handler);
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
  const typed = () => {
    const changed = gates.map((one) => one.read()).filter(([, value]) => value !== undefined);
    return { ...general.read(), gates: changed.length ? Object.fromEntries(changed) : undefined };
  };
  // What was typed for another template is kept for it, and is not sent.
  const read = () => {
    const given = Object.entries(typed()).filter(([key, value]) => value !== undefined && !idle.includes(key));
    return given.length ? Object.fromEntries(given) : undefined;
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
    typed,
  };
}
