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
  ["metrics", "Metrics: reads /metrics"],
];

export async function keys() {
  const body = h("div.card");
  const refresh = async () => {
    const known = await all("/keys");
    const nothing = empty(
      "No keys yet",
      "Issue an agent key for each person's agent, and a user key for them to approve with.",
    );
    const rows = known.map((key) => row(key, refresh));
    fill(body, table(["User", "Role", "Note", "Issued", ""], rows, nothing));
  };
  await refresh();
  const about = "An agent's shell can read its own key, so give it an agent key and keep the user key for approving.";
  return [
    heading(
      "Keys",
      about,
      button("Issue key", () => issue(refresh), { class: "primary" }),
    ),
    body,
  ];
}

function row({ id, user, role, name, created_at, revoked_at }, refresh) {
  const revoke = () =>
    confirmed(
      `Revoke this key of ${user}'s?`,
      "Whatever uses it, or a session token made with it, is refused from now on.",
      "Revoke",
      () => remove(`/keys/${id}`).then(refresh),
    );
  const last = revoked_at
    ? badge("revoked", "deny")
    : button("Revoke", revoke, { class: "quiet", "aria-label": `Revoke the ${role} key of ${user}` });
  return [h("strong", user), badge(role, "plain"), name, moment(created_at), last];
}

function issue(refresh) {
  const [user, role, note] = [h("input"), select(ROLES, "agent"), h("input")];
  dialog("Issue a key", (close) => {
    const work = async () => {
      const key = await post("/keys", { user: user.value.trim(), role: role.value, name: note.value.trim() || null });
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
      labelled("Note", "name", note, "What it is for, such as a laptop's name."),
    );
  });
}
