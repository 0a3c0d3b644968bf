import { all, post, remove, serverTime } from "../api.js";
import { badge, empty, heading, table } from "../blocks.js";
import { button, copyable } from "../controls.js";
import { confirmed, dialog } from "../dialog.js";
import { h } from "../dom.js";
import { form, labelled, select } from "../form.js";
import { moment } from "../format.js";
import { filterBar, hasWords } from "../parts/filters.js";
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

export async function keys({ isAdmin, scope }) {
  const known = scope.follow(() => all("/keys"), { ms: 15_000 });
  await scope.loaded();
  const filters = filterBar(scope, [
    { key: "search", label: "Search", type: "search", placeholder: "User, role or note" },
    {
      key: "state",
      label: "State",
      options: [
        ["", "In force"],
        ["all", "Also ended"],
      ],
    },
  ]);
  // A key that was in force when the page opened stays in view, so that its end is seen.
  const wasEnded = new Set(known.value.filter(endOf).map(({ id }) => id));
  const list = () => {
    const { search, state } = scope.params.value;
    const shown = known.value.filter(
      (key) => (state || !wasEnded.has(key.id)) && hasWords(search, key.user, key.role, key.name),
    );
    const nothing = known.value.length
      ? empty("No key matches", "Try other words, or show those that have ended.")
      : empty("No keys yet", "Issue an agent key for each person's agent, and a user key for them to approve with.");
    return table(
      ["User", "Role", "Note", "Issued", "Last used", "Expires", ""],
      shown.map((key) => row(key, isAdmin)),
      nothing,
    );
  };
  const about = "An agent's shell can read its own key, so give it an agent key and keep the user key for approving.";
  return [
    heading("Keys", about, isAdmin && button("Issue key", issue, { class: "primary" })),
    h("div.stack", filters, scope.view(list, "div.card")),
  ];
}

function endOf({ revoked_at, expires_at }) {
  return revoked_at ? badge("revoked", "deny") : Date.parse(expires_at) <= serverTime() && badge("expired", "plain");
}

function row(key, isAdmin) {
  const { id, user, role, name, created_at, last_used_at, expires_at } = key;
  const revoke = () =>
    confirmed(
      `Revoke this key of ${user}'s?`,
      "Whatever uses it, or a token made with it, is refused from now on.",
      "Revoke",
      () => remove(`/keys/${id}`),
    );
  const named = { class: "quiet", "aria-label": `Revoke the ${role} key of ${user}`, "data-key": id };
  const last = endOf(key) || (isAdmin && button("Revoke", revoke, named));
  const times = [created_at, last_used_at, expires_at].map((at) => (at ? moment(at) : "Never"));
  return [h("strong", user), badge(role, "plain"), name, ...times, last];
}

function issue() {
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
