import { all, post, remove } from "../api.js";
import { badge, empty, heading, table } from "../blocks.js";
import { button } from "../controls.js";
import { confirmed } from "../dialog.js";
import { fill, h } from "../dom.js";
import { moment } from "../format.js";

export async function users({ isAdmin }) {
  const body = h("div.card");
  const refresh = async () => {
    const rows = (await all("/users")).map((user) => row(user, isAdmin && refresh));
    const nothing = empty("No users yet", "Someone is listed once they have a key, sign in or are put in a team.");
    fill(body, table(["User", "Teams", "Keys", "Last seen", ""], rows, nothing));
  };
  await refresh();
  return [heading("Users", "Everyone who has had a key, or is in a team."), body];
}

/** Without `changed`, the row has no controls. */
function row({ name, teams, manages, roles, last_seen_at, removed_at }, changed) {
  const discard = () =>
    confirmed(
      `Remove ${name}?`,
      "Their keys, sign-ins, sessions and questions end at once, and they cannot sign in again.",
      "Remove",
      () => remove(`/users/${encodeURIComponent(name)}`).then(changed),
    );
  const [label, work] = removed_at ? ["Add again", () => post("/users", { name }).then(changed)] : ["Remove", discard];
  return [
    h("strong", name),
    teams.map((team) => (manages.includes(team) ? `${team} (admin)` : team)).join(", "),
    removed_at ? badge("removed", "deny") : roles.map((role) => badge(role, "plain")),
    last_seen_at ? moment(last_seen_at) : "Never",
    changed && button(label, work, { class: "quiet", "aria-label": `${label} ${name}` }),
  ];
}
