import { all, post, query, remove } from "../api.js";
import { badge, empty, heading, table } from "../blocks.js";
import { button } from "../controls.js";
import { confirmed } from "../dialog.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { filterBar, hasWords } from "../parts/filters.js";

export async function users({ isAdmin, scope }) {
  const known = scope.follow(() => all("/users"), { ms: 15_000 });
  await scope.loaded();
  const list = () => {
    const shown = known.value.filter((user) =>
      hasWords(scope.params.value.search, user.name, ...user.teams, ...user.roles),
    );
    const nothing = known.value.length
      ? empty("Nobody matches", "Try other words.")
      : empty("No users yet", "Someone is listed once they have a key, sign in or are put in a team.");
    return table(
      ["User", "Teams", "Keys", "Last seen", ""],
      shown.map((user) => row(user, isAdmin)),
      nothing,
    );
  };
  const filters = filterBar(scope, [
    { key: "search", label: "Search", type: "search", placeholder: "Name, team or role" },
  ]);
  return [
    heading("Users", "Everyone who has had a key, or is in a team."),
    h("div.stack", filters, scope.view(list, "div.card")),
  ];
}

function row({ name, teams, manages, roles, last_seen_at, removed_at }, isAdmin) {
  const discard = () =>
    confirmed(
      `Remove ${name}?`,
      "Their keys, sign-ins, sessions and questions end at once, and they cannot sign in again.",
      "Remove",
      () => remove(`/users/${encodeURIComponent(name)}`),
    );
  const [label, work] = removed_at ? ["Add again", () => post("/users", { name })] : ["Remove", discard];
  return [
    h("a.title", { href: `/sessions${query({ user: name })}` }, name),
    teams.map((team) => (manages.includes(team) ? `${team} (admin)` : team)).join(", "),
    removed_at ? badge("removed", "deny") : roles.map((role) => badge(role, "plain")),
    last_seen_at ? moment(last_seen_at) : "Never",
    isAdmin && button(label, work, { class: "quiet", "aria-label": `${label} ${name}`, "data-key": name }),
  ];
}
