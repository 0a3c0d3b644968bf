import { all, get } from "../api.js";
import { empty, heading, notice } from "../blocks.js";
import { button } from "../controls.js";
import { fill, h } from "../dom.js";
import { counted } from "../format.js";
import { between, DAYS, filterBar, oneOf } from "../parts/filters.js";
import { KIND_OPTIONS, timeline } from "../parts/timeline.js";

function verdict({ whole, records, head, broken_at, cause }) {
  if (!whole) return notice("deny", `The trail breaks at record ${broken_at}: ${cause}.`);
  if (!records) return notice("plain", "The trail is empty.");
  return notice(
    "allow",
    `The trail is whole: ${counted(records, "record")}. Keep its head elsewhere: `,
    h("code", head),
  );
}

export async function audit({ me, scope }) {
  const filter = () => {
    const { user, team, policy, ...days } = scope.params.value;
    return { user, team, policy, ...between(days) };
  };
  const nothing = empty("No such records", "Each decision and each change is recorded here. Try other filters.");
  const records = timeline(scope, filter, { nothing, namesSessions: true });
  const [teams] = await Promise.all([all("/teams"), scope.loaded()]);
  const found = h("div", { role: "status" });
  const verify =
    me.role !== "user" && button("Verify the trail", async () => fill(found, verdict(await get("/audit/verify"))));
  const filters = filterBar(scope, [
    { key: "kind", label: "Show", options: KIND_OPTIONS },
    { key: "user", label: "User", placeholder: "Anyone" },
    oneOf("team", "Team", teams),
    { key: "policy", label: "Policy", placeholder: "Any" },
    ...DAYS,
  ]);
  return [
    heading("Audit trail", "Every decision, answer and change, newest first.", verify),
    h("div.stack", found, filters, h("div.card", records)),
  ];
}
