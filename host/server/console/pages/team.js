import { all, get, query, remove } from "../api.js";
import { card, empty, facts, heading } from "../blocks.js";
import { button } from "../controls.js";
import { confirmed } from "../dialog.js";
import { h } from "../dom.js";
import { editPolicy } from "../parts/policy-form.js";
import { policyList } from "../parts/policy-list.js";
import { editTeam } from "../parts/team-form.js";

export async function team({ id, isAdmin, scope }) {
  const path = `/teams/${id}`;
  const [current, policies] = [scope.follow(() => get(path)), scope.follow(() => all(`${path}/policies`))];
  const [handlers] = await Promise.all([all("/policy-registry"), scope.loaded()]);
  const level = {
    path: `${path}/policies`,
    policies,
    handlers,
    isServers: isAdmin,
    first: "cost.team_period_cost_budget",
  };

  const top = () => {
    const { name, all_members, admins, groups, admin_groups, models, can_manage, source } = current.value;
    const discard = () =>
      confirmed(`Remove ${name}?`, "Its members are no longer bound by its policies, which are lost.", "Remove", () =>
        remove(path).then(() => location.assign("/settings/teams")),
      );
    const actions = source === "api" && [
      can_manage && button("Edit", () => editTeam({ team: current, isAdmin }), { "data-key": "edit" }),
      isAdmin && button("Remove", discard),
    ];
    const link = (page, label) => h("a", { href: `/${page}${query({ team: name })}` }, label);
    return [
      h("a.back", { href: "/settings/teams" }, "Teams"),
      heading(name, source === "config" && "Its members and models are set in the config file.", actions),
      facts([
        ["Members", all_members.join(", ") || "Nobody"],
        ["Admins", admins.join(", ")],
        ["Groups", groups.join(", ")],
        ["Admin groups", admin_groups.join(", ")],
        ["Models", models?.join(", ") ?? "Any"],
        [
          "Its work",
          [link("sessions", "Sessions"), " · ", link("reports", "Spend"), " · ", link("audit", "Audit trail")],
        ],
      ]),
    ];
  };
  const list = () => {
    const { can_manage } = current.value;
    const mayChange = (policy) => can_manage && policy.source === "api" && (isAdmin || !policy.locked);
    const nothing = empty(
      "None of its own",
      "Add a budget or a rule for this team. The server's policies apply either way.",
    );
    return card(
      "Team policies",
      can_manage && button("Add policy", () => editPolicy(level), { "data-key": "add" }),
      policyList(level, policies.value, { mayChange }) || nothing,
    );
  };
  return h("div.stack", scope.view(top), scope.view(list));
}
