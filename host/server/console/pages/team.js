import { get, remove } from "../api.js";
import { card, empty, facts, heading } from "../blocks.js";
import { button } from "../controls.js";
import { confirmed } from "../dialog.js";
import { fill, h } from "../dom.js";
import { editPolicy } from "../parts/policy-form.js";
import { policyList } from "../parts/policy-list.js";
import { editTeam } from "../parts/team-form.js";

export async function team({ id, isAdmin }) {
  const [path, top] = [`/teams/${id}`, h("div")];
  let current = await get(path);
  const list = policyList(`${path}/policies`, {
    nothing: empty("None of its own", "Add a budget or a rule for this team. The server's policies apply either way."),
    mayChange: (policy) => current.can_manage && policy.source === "api" && (isAdmin || !policy.locked),
    isServers: isAdmin,
  });
  const show = () => {
    const { name, all_members, admins, groups, admin_groups, models, can_manage, source } = current;
    const saved = async () => {
      [current] = await Promise.all([get(path), list.refresh()]);
      show();
    };
    const discard = () =>
      confirmed(`Remove ${name}?`, "Its members are no longer bound by its policies, which are lost.", "Remove", () =>
        remove(path).then(() => location.assign("/settings/teams")),
      );
    const actions = source === "api" && [
      can_manage && button("Edit", () => editTeam({ team: current, isAdmin, saved })),
      isAdmin && button("Remove", discard),
    ];
    fill(
      top,
      h("a.back", { href: "/settings/teams" }, "Teams"),
      heading(name, source === "config" && "Its members and models are set in the config file.", actions),
      facts([
        ["Members", all_members.join(", ") || "Nobody"],
        ["Admins", admins.join(", ")],
        ["Groups", groups.join(", ")],
        ["Admin groups", admin_groups.join(", ")],
        ["Models", models?.join(", ") ?? "Any"],
      ]),
    );
  };
  show();
  await list.refresh();
  const add = () =>
    editPolicy({
      path: `${path}/policies`,
      first: "cost.team_period_cost_budget",
      isServers: isAdmin,
      saved: list.refresh,
    });
  return h("div.stack", top, card("Team policies", current.can_manage && button("Add policy", add), list.node));
}
