// Some of a level's policies, in order, with the controls that the reader may use.

import { patch, remove } from "../api.js";
import { badge, facts } from "../blocks.js";
import { button, toast } from "../controls.js";
import { confirmed, dialog } from "../dialog.js";
import { h, prose } from "../dom.js";
import { counted, headline, inWords, words } from "../format.js";
import { editPolicy } from "./policy-form.js";
import { changes } from "./report.js";

const MODES = { enforce: "Enforced", shadow: "Shadow", off: "Off" };
const TONES = { enforce: "allow", shadow: "ask", off: "plain" };
/** Parameters that take more characters than this are folded away. */
const SHORT = 110;
const OTHER_KEYS = [
  "ask_timeout",
  "allow_for_session",
  "allow_always",
  "set_labels",
  "final",
  "rewrite",
  "grants",
  "limits",
];

export const modeOf = (policy) => (policy.enabled ? policy.mode : "off");

/** It is false if there are no `policies`. `report` is the shadow report, once that has come. */
export function policyList(level, policies, { mayChange, report }) {
  const item = (policy, index) => {
    const mode = modeOf(policy);
    const fixed = [
      policy.source === "api" && policy.locked && badge("Set by an admin", "plain"),
      badge(MODES[mode], TONES[mode]),
    ];
    return h(
      "li",
      h("div.about", about(policy, level.handlers), mode === "shadow" && report && watched(policy.name, report)),
      h("div.actions", mayChange(policy) ? controls(level, policy, [policies[index - 1], policies[index + 1]]) : fixed),
    );
  };
  return policies.length > 0 && h("ol.policies", policies.map(item));
}

function approversInWords({ users, teams, team_admins }) {
  const named = [
    ...users,
    ...teams.map((team) => `a member of ${team}`),
    ...team_admins.map((team) => `an admin of ${team}`),
  ];
  return named.join(" or ") || "the server's admins";
}

function about(policy, handlers) {
  const { id, name, handler, factory_params, condition, on_error, approvers, allow_self_approval, paid_only } = policy;
  const isOwn = (known) => (handler.startsWith("omnigent.") ? handler.endsWith(`.${known}`) : handler === known);
  const description = handlers.find((known) => isOwn(known.handler))?.description;
  const marks = [
    condition && badge(`Only if ${inWords(condition)}`, "accent"),
    paid_only && badge("Skipped under a subscription", "accent"),
    on_error === "abstain" && badge("Lets actions through if it fails", "ask"),
    approvers
      ? badge(`Approved by ${approversInWords(approvers)}`, "accent")
      : allow_self_approval === false && badge("Needs a second person", "accent"),
  ].filter(Boolean);
  const given = [...Object.entries(factory_params ?? {}), ...OTHER_KEYS.map((key) => [key, policy[key]])].filter(
    ([, value]) => value != null,
  );
  const pairs = given.map(([key, value]) => [words(key), inWords(value)]);
  const isShort = pairs.flat().join("").length <= SHORT;
  return [
    h("div.name", h("strong", name), name !== handler && h("code", handler)),
    description && h("small", prose(headline(description))),
    marks.length > 0 && h("div.marks", marks),
    pairs.length > 0 &&
      (isShort
        ? facts(pairs)
        : h(
            "details.more",
            { "data-key": `settings ${id}` },
            h("summary", counted(pairs.length, "setting")),
            facts(pairs),
          )),
  ];
}

function controls(level, policy, [above, below]) {
  const { id, name, position } = policy;
  const path = `${level.path}/${id}`;
  const named = (verb) => ({ class: "quiet", "aria-label": `${verb} ${name}`, "data-key": `${verb} ${id}` });
  const move = (arrow, verb, other) => {
    const isFree = other?.source === policy.source && other.locked === policy.locked;
    const work = () => patch(path, { position: position + (other === above ? -1 : 1) });
    return (above || below) && button(arrow, work, { ...named(verb), disabled: !isFree });
  };
  // Buttons, since a list would change at each arrow key.
  const choice = ([own, text]) => {
    const choose = async () => {
      await patch(path, own === "off" ? { enabled: false } : { enabled: true, mode: own });
      toast(`${name} is now ${text.toLowerCase()}.`);
    };
    return button(text, choose, {
      "aria-pressed": String(own === modeOf(policy)),
      "data-tone": TONES[own],
      "data-key": `${own} ${id}`,
    });
  };
  const discard = () =>
    confirmed(`Remove ${name}?`, "Its counts are lost. To keep them, switch it off instead.", "Remove", () =>
      remove(path),
    );
  return [
    h("div.modes", { role: "group", "aria-label": `Mode of ${name}` }, Object.entries(MODES).map(choice)),
    move("↑", "Move up", above),
    move("↓", "Move down", below),
    button("Edit", () => editPolicy(level, { policy }), named("Edit")),
    button("Remove", discard, named("Remove")),
  ];
}

function watched(name, report) {
  const own = report.changes.filter(({ policy }) => policy === name);
  const times = own.reduce((sum, { count }) => sum + count, 0);
  const text = `Would have objected to ${times} of ${counted(report.judged[name] ?? 0, "event")} this week`;
  const open = () => dialog(`${name} in shadow mode`, () => changes(own));
  return own.length ? button(text, open, { class: "link", "data-key": `shadow ${name}` }) : h("small", text);
}
