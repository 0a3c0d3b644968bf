// The form of a team's members, groups and models.

import { patch, post } from "../api.js";
import { dialog } from "../dialog.js";
import { h } from "../dom.js";
import { form, labelled } from "../form.js";

const LISTS = {
  members: ["Members", "One user on each line."],
  admins: ["Admins", "They manage the team, and read its sessions."],
  groups: ["Groups", "The identity provider's groups whose users are members."],
  admin_groups: ["Admin groups", "The groups whose users are admins of the team."],
  models: ["Models", "The only ones that it may use, such as `claude-sonnet-*`. With none, it may use all."],
};

export const teamPath = (name) => `/teams/${encodeURIComponent(name)}`;

/** Opens the form to change `team`, or else to add one. A team's own admin changes only its members. */
export function editTeam({ team, isAdmin, saved }) {
  const name = h("input");
  const lists = (isAdmin ? Object.keys(LISTS) : ["members"]).map((key) => [
    key,
    Object.assign(h("textarea", { rows: 2 }), { value: (team?.[key] ?? []).join("\n") }),
  ]);
  dialog(team ? `Edit ${team.name}` : "Add a team", (close) => {
    const work = async () => {
      const lines = ([key, { value }]) => [key, value.split("\n").filter((line) => line.trim())];
      const keys = Object.fromEntries(lists.map(lines));
      if (keys.models?.length === 0) keys.models = null;
      await (team ? patch(teamPath(team.name), keys) : post("/teams", { ...keys, name: name.value }));
      close();
      await saved();
    };
    return form(
      [{ label: team ? "Save" : "Add", work }],
      !team && labelled("Name", "name", name),
      lists.map(([key, control]) => labelled(LISTS[key][0], key, control, LISTS[key][1])),
    );
  });
}
