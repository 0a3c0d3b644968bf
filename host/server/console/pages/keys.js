import { all, post, remove } from "../api.js";
import { badge, empty, heading, table } from "../blocks.js";
import { button, copyable } from "../controls.js";
import { confirmed, dialog } from "../dialog.js";
import { fill, h } from "../dom.js";
import { form, labelled, select } from "../form.js";
import { moment } from "../format.js";
import { snippets } from "../parts/snippets.js";

const ROLES = [
  ["agent", "Agent: acts, and cannot approve"],
  ["user", "User: approves, and manages own sessions"],
  ["admin", "Admin: does everything"],
  ["auditor", "Auditor: reads everything, and changes nothing"],
  ["metrics", "Metrics: reads /metrics"],
];

const LIFETIMES = [
  ["", "Never"],
  ["1", "After a day"],
  ["30", "After 30 days"],
  ["90", "After 90 days"],
  ["365", "After a year"],
];

export async function keys({ isAdmin }) {
  const body = h("div.card");
  const refresh = async () => {
    const known = await all("/keys");
    const nothing = empty(
      "No keys yet",
      "Issue an agent key for each person's agent, and a user key for them to approve with.",
    );
    const rows = known.map((key) => row(key, isAdmin && refresh));
    fill(body, table(["User", "Role", "Note", "Issued", "Last used", "Expires", ""], rows, nothing));
  };
  await refresh();
  const about = "An agent's shell can read its own key, so give it an agent key and keep the user key for approving.";
  return [heading("Keys", about, isAdmin && button("Issue key", () => issue(refresh), { class: "primary" })), body];
}

/** Without `refresh`, the row has no controls. */
function row({ id, user, role, name, created_at, last_used_at, expires_at, revoked_at }, refresh) {
  const revoke = () =>
    confirmed(
      `Revoke this key of ${user}'s?`,
      "Whatever uses it, or a token made with it, is refused from now on.",
      "Revoke",
      () => remove(`/keys/${id}`).then(refresh),
    );
  const ended = revoked_at
    ? badge("revoked", "deny")
    : Date.parse(expires_at) <= Date.now() && badge("expired", "plain");
  const last =
    ended ||
    (refresh && button("Revoke", revoke, { class: "quiet", "aria-label": `Revoke the ${role} key of ${user}` }));
  const times = [created_at, last_used_at, expires_at].map((at) => (at ? moment(at) : "Never"));
  return [h("strong", user), badge(role, "plain"), name, ...times, last];
}

function issue(refresh) {
  const [user, role, note, days] = [h("input"), select(ROLES, "agent"), h("input"), select(LIFETIMES, "")];
  dialog("Issue a key", (close) => {
    const work = async () => {
      const key = await post("/keys", {
        user: user.value.trim(),
        role: role.value,
        name: note.value.trim() || null,
        expires_in: days.value * 86_400 || null,
      });
      close();
      dialog(`${key.user}'s ${key.role} key`, () => [
        h("p", "Copy it now. The server keeps only its digest, so it cannot be shown again."),
        copyable(key.token),
        snippets(key),
      ]);
      await refresh();
    };
    return form(
      [{ label: "Issue", work }],
      labelled("User", "user", user, "Budgets and approvals go by this name."),
      labelled("Role", "role", role),
      labelled("Expires", "expires_in", days),
      labelled("Note", "name", note, "What it is for, such as a laptop's name."),
    );
  });
}
