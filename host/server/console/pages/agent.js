import { all, get, put } from "../api.js";
import { badge, card, empty, heading, table } from "../blocks.js";
import { toast } from "../controls.js";
import { fill, h, prose } from "../dom.js";
import { fields } from "../fields.js";
import { form } from "../form.js";
import { loops } from "../parts/loops.js";

const DELIVERY = { injected: "allow", delegated: "accent" };

export async function agent({ id }) {
  const path = `/agents/${id}`;
  const [looping, manifest] = [h("div"), h("div")];
  let [details, handlers] = await Promise.all([get(path), all("/policy-registry")]);
  const show = () => {
    fill(
      looping,
      loops(details, handlers, (edited) => save({ ...details.edits, loops: edited })),
    );
    fill(manifest, manifestOf(details));
  };
  const save = async (edits) => {
    await put(`${path}/edits`, edits);
    details = await get(path);
    show();
    toast("Saved.");
  };
  show();
  const { node, read } = fields(details.schema, { value: details.edits, usual: details.configured, omit: ["loops"] });
  const settings = form(
    [{ label: "Save settings", work: () => save({ ...read(), loops: details.edits.loops }) }],
    h("p.help", "A blank field keeps the configuration's value."),
    node,
  );
  const about = prose(
    "The approval mode and gates apply from the next turn. Loops, the shell and the rest are for runs that `checkrein run --server` starts.",
  );
  return [
    h("a.back", { href: "/settings/agents" }, "Agents"),
    heading(details.name, about),
    h(
      "div.stack",
      looping,
      card("Settings", null, settings),
      card("Manifest", h("small", `How each setting reaches ${details.agent}`), manifest),
    ),
  ];
}

function manifestOf({ manifest, manifest_error }) {
  if (manifest_error) return empty("Its adapter refuses these settings", prose(manifest_error));
  const row = ([setting, { delivery, note }]) => [
    h("code", setting),
    badge(delivery.replace(/[_-]/, " "), DELIVERY[delivery] ?? "plain"),
    prose(note),
  ];
  const nothing = empty("It needs no adapter", "This agent is part of Checkrein, and reads its settings itself.");
  return table(["Setting", "Delivery", "Note"], Object.entries(manifest).map(row), nothing);
}
