// One level's policies, in order, with the controls that the reader may use.

import { all, patch, remove } from "../api.js";
import { badge } from "../blocks.js";
import { button, toast } from "../controls.js";
import { confirmed, dialog } from "../dialog.js";
import { fill, h } from "../dom.js";
import { counted } from "../format.js";
import { editPolicy } from "./policy-form.js";
import { changes } from "./report.js";

const MODES = [
  ["enforce", "Enforced"],
  ["shadow", "Shadow"],
  ["off", "Off"],
];
const TONES = { enforce: "allow", shadow: "ask", off: "plain" };
const modeOf = (policy) => (policy.enabled ? policy.mode : "off");

/** `shadows` fetches the shadow report, which may take a while and is only an aside. */
export function policyList(path, { nothing, mayChange, isServers, shadows }) {
  const node = h("div");
  let [policies, report] = [[], undefined];
  const show = () => fill(node, policies.length ? h("ol.policies", policies.map(item)) : nothing);
  const refresh = async () => {
    policies = await all(path);
    show();
    if (shadows && policies.some((policy) => modeOf(policy) === "shadow"))
      shadows().then(
        (found) => show((report = found)),
        () => {},
      );
  };
  const change = (policy, keys) => patch(`${path}/${policy.id}`, keys).finally(refresh);

  const controls = (policy, index) => {
    const { id, name, position } = policy;
    const named = (verb) => ({ class: "quiet", "aria-label": `${verb} ${name}`, "data-key": `${verb} ${id}` });
    const move = (arrow, verb, step) => {
      const other = policies[index + step];
      const isFree = other?.source === policy.source && other.locked === policy.locked;
      return (
        policies.length > 1 &&
        button(arrow, () => change(policy, { position: position + step }), { ...named(verb), disabled: !isFree })
      );
    };
    // Buttons, since a list would change at each arrow key.
    const choice = ([own, text]) => {
      const choose = async () => {
        await change(policy, own === "off" ? { enabled: false } : { enabled: true, mode: own });
        toast(`${name} is now ${text.toLowerCase()}.`);
      };
      return button(text, choose, {
        "aria-pressed": String(own === modeOf(policy)),
        "data-tone": TONES[own],
        "data-key": `${own} ${id}`,
      });
    };
    const edit = () => editPolicy({ path, policy, isServers, saved: refresh });
    const discard = () =>
      confirmed(`Remove ${name}?`, "Its counts are lost. To keep them, switch it off instead.", "Remove", () =>
        remove(`${path}/${id}`).then(refresh),
      );
    const mode = h("div.modes", { role: "group", "aria-label": `Mode of ${name}` }, MODES.map(choice));
    return [
      mode,
      move("↑", "Move up", -1),
      move("↓", "Move down", 1),
      button("Edit", edit, named("Edit")),
      button("Remove", discard, named("Remove")),
    ];
  };

  const item = (policy, index) => {
    const { name, handler, source, factory_params } = policy;
    const params = Object.entries(factory_params ?? {}).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
    const mode = MODES.find(([own]) => own === modeOf(policy))[1];
    const fixed = [
      badge(mode, TONES[modeOf(policy)]),
      badge(source === "config" ? "From the config file" : "Set by an admin", "plain"),
    ];
    const about = h(
      "div.about",
      h("strong", name),
      h("small", h("code", handler), params.length > 0 && ` ${params.join(", ")}`),
      modeOf(policy) === "shadow" && report && watched(name, report),
    );
    return h("li", about, h("div.actions", mayChange(policy) ? controls(policy, index) : fixed));
  };
  return { node, refresh };
}

function watched(name, report) {
  const own = report.changes.filter(({ policy }) => policy === name);
  const text = `Would have objected to ${own.reduce((sum, { count }) => sum + count, 0)} of ${counted(report.judged[name] ?? 0, "event")} this week`;
  return own.length
    ? button(text, () => dialog(`${name} in shadow mode`, () => changes(own)), { class: "link" })
    : h("small", text);
}
