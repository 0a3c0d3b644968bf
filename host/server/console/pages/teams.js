import { all } from "../api.js";
import { empty, heading, table } from "../blocks.js";
import { button } from "../controls.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { editTeam, teamPath } from "../parts/team-form.js";

export async function teams({ isAdmin, scope }) {
  const known = scope.follow(() => all("/teams"));
  await scope.loaded();
  const nothing = isAdmin
    ? empty("No teams yet", "Add one to give some users rules and a budget of their own.")
    : empty("You are in no team", "An admin can put you in one.");
  const list = () => table(["Team", "Members", "Admins", "Models"], known.value.map(row), nothing);
  const add = isAdmin && button("Add team", () => editTeam({ isAdmin }), { class: "primary" });
  return [heading("Teams", "A team's policies bind its members in every session.", add), scope.view(list, "div.card")];
}

const row = ({ name, all_members, admins, admin_groups, models }) => [
  h("a.title", { href: `/settings${teamPath(name)}` }, name),
  count(all_members.length),
  [...admins, ...admin_groups].join(", "),
  models?.join(", ") ?? "Any",
];
