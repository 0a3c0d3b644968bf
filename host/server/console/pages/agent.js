import { all, get, put } from "../api.js";
import { badge, card, empty, heading, table } from "../blocks.js";
import { toast } from "../controls.js";
import { fill, h, prose } from "../dom.js";
import { saving } from "../editing.js";
import { fields } from "../fields.js";
import { form } from "../form.js";
import { loopKeys, loops } from "../parts/loops.js";
import { signal } from "../vendor/signals-core.js";

const DELIVERY = { injected: "allow", delegated: "accent" };

export async function agent({ id, scope }) {
  const path = `/agents/${id}`;
  const details = scope.follow(() => get(path));
  const [handlers] = await Promise.all([all("/policy-registry"), scope.loaded()]);
  const save = (edits, version) => put(`${path}/edits`, edits, version).then(() => toast("Saved."));
  const saveLoop = (key, loop, version) => {
    const { edits } = details.peek();
    return save({ ...edits, loops: { ...edits.loops, [key]: loop } }, version);
  };
  const about = prose(
    "The approval mode and gates apply from the next turn. Loops, the shell and the rest are for runs that `checkrein run --server` starts.",
  );
  return [
    h("a.back", { href: "/settings/agents" }, "Agents"),
    heading(details.value.name, about),
    h(
      "div.stack",
      scope.view(() => loops(details, handlers, saveLoop)),
      card("Settings", null, settings(scope, details, save)),
      card(
        "Manifest",
        h("small", `How each setting reaches ${details.value.agent}`),
        scope.view(() => manifestOf(details.value)),
      ),
    ),
  ];
}

/** The form follows the server until something is typed into it. */
function settings(scope, details, save) {
  const [place, saves] = [h("div"), signal(0)];
  const current = () => ({ value: { ...details.peek().edits, loops: undefined }, version: details.peek().version });
  let drawnAt;
  scope.effect(() => {
    const [{ schema, configured, edits }, round] = [details.value, saves.value];
    if (round === drawnAt && place.querySelector("[data-edited]")) return;
    drawnAt = round;
    const loop = { ...schema.properties.loop, "x-choices": loopKeys(details.value) };
    const { node, read } = fields(
      { ...schema, properties: { ...schema.properties, loop } },
      { value: edits, usual: configured, omit: ["loops"] },
    );
    const work = saving({
      read,
      current,
      send: (value, version) => save({ ...value, loops: details.peek().edits.loops }, version),
    });
    const action = { label: "Save settings", work: () => work().then(() => saves.value++) };
    fill(place, form([action], h("p.help", "A blank field keeps the configuration's value."), node));
  });
  return place;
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
