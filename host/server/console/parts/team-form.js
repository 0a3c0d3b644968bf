// The form of a team's members, groups and models.

import { patch, post } from "../api.js";
import { dialog } from "../dialog.js";
import { h } from "../dom.js";
import { saving } from "../editing.js";
import { form, labelled } from "../form.js";

const LISTS = {
  members: ["Members", "One user on each line."],
  admins: ["Admins", "They manage the team, and read its sessions."],
  groups: ["Groups", "The identity provider's groups whose users are members."],
  admin_groups: ["Admin groups", "The groups whose users are admins of the team."],
  models: ["Models", "The only ones that it may use, such as `claude-sonnet-*`. With none, it may use all."],
};

export const teamPath = (name) => `/teams/${encodeURIComponent(name)}`;

/** Opens the form to change the team in the signal `team`, or else to add one. A team's own admin changes only its members. */
export function editTeam({ team, isAdmin }) {
  const [name, start] = [h("input"), team?.peek()];
  const lists = (isAdmin ? Object.keys(LISTS) : ["members"]).map((key) => [
    key,
    Object.assign(h("textarea", { rows: 3 }), { value: (start?.[key] ?? []).join("\n") }),
  ]);
  const read = () => {
    const keys = Object.fromEntries(
      lists.map(([key, { value }]) => [key, value.split("\n").filter((line) => line.trim())]),
    );
    return keys.models?.length === 0 ? { ...keys, models: null } : keys;
  };
  const current = () => ({
    value: Object.fromEntries(lists.map(([key]) => [key, team.peek()[key]])),
    version: team.peek().version,
  });
  const save = team
    ? saving({ read, current, send: (keys, version) => patch(teamPath(start.name), keys, version) })
    : () => post("/teams", { ...read(), name: name.value });
  dialog(team ? `Edit ${start.name}` : "Add a team", (close) =>
    form(
      [{ label: team ? "Save" : "Add", work: () => save().then(close) }],
      !team && labelled("Name", "name", name),
      lists.map(([key, control]) => labelled(LISTS[key][0], key, control, LISTS[key][1])),
    ),
  );
}
