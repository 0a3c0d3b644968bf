// The record of a change, in words.

import { table } from "../blocks.js";
import { h } from "../dom.js";
import { differences, placeInWords } from "../editing.js";
import { inWords, short, words } from "../format.js";

/** These keys change with every other. */
const BOOKKEEPING = ["updated_at", "version"];

const handlers = ({ handlers: all = [] }) => all.map((handler) => `\`${[handler].flat().join(" ")}\``).join(", ");

/** What follows the name of whoever made each kind of change. */
const DEEDS = {
  "policy.added": ({ name }) => `added the policy \`${name}\``,
  "policy.changed": ({ name }) => `changed the policy \`${name}\``,
  "policy.removed": ({ name }) => `removed the policy \`${name}\``,
  "team.added": ({ name }) => `added the team ${name}`,
  "team.changed": ({ name }) => `changed the team ${name}`,
  "team.removed": ({ name }) => `removed the team ${name}`,
  "user.added": ({ user }) => `let ${user} in again`,
  "user.removed": ({ user }) => `removed ${user}`,
  "key.issued": ({ user, role }) => `issued a key for ${user}, with the role ${role}`,
  "key.revoked": ({ id, user, role }) => `revoked ${user ? `the ${role} key of ${user}` : `the key \`${short(id)}\``}`,
  "module.uploaded": (data) => `loaded a module with ${handlers(data)}`,
  "module.activated": (data) => `put ${handlers(data)} in force`,
  "module.deleted": (data) => `deleted a module with ${handlers(data)}`,
  "settings.changed": ({ of }) => `changed the settings of the ${of.replace(":", " ")}`,
  "config.reloaded": () => "reloaded the configuration",
  "config.refused": () => "tried to reload a configuration that has mistakes",
  "session.ended": () => "ended the session",
  "session.resumed": () => "opened the session again",
  "approval.revoked": () => "revoked a standing approval",
  "audit.pruned": () => "pruned old records",
};

function edits({ was, ...now }) {
  const own = Object.entries(was ?? {}).filter(([key]) => !BOOKKEEPING.includes(key));
  return own.flatMap(([key, old]) => differences(old, now[key], key === "edits" ? [] : [key]));
}

/** One sentence, and a line on what was edited. */
export function changeInWords({ user, reason, event: { action, data } }) {
  const edited = edits(data ?? {}).map(
    ({ path, old, now }) => `${placeInWords(path)}: ${inWords(old)} → ${inWords(now)}`,
  );
  const deed = DEEDS[action]?.(data);
  return [
    deed ? `${user} ${deed}.` : (reason ?? `${user}: ${words(action.replace(".", " "))}.`),
    edited.join("; ") || (deed && reason),
  ];
}

/** Each value before and after, or else all that the record holds. */
export function changeInFull({ event: { data } }) {
  const rows = edits(data ?? {}).map(({ path, old, now }) => [
    h("strong", placeInWords(path)),
    inWords(old),
    inWords(now),
  ]);
  return table(["Setting", "Before", "After"], rows, h("pre", { tabindex: 0 }, JSON.stringify(data, null, 2)));
}
