import { get } from "../api.js";
import { card, empty, heading } from "../blocks.js";
import { button } from "../controls.js";
import { h, prose } from "../dom.js";
import { modules } from "../parts/modules.js";
import { editPolicy } from "../parts/policy-form.js";
import { policyList } from "../parts/policy-list.js";

const PATH = "/policies";

export async function policies({ isAdmin }) {
  const advice = isAdmin
    ? "Every action is allowed. Add a budget or a guard, or start the server with `--preset balanced`."
    : "An admin can add some. Your sessions can have their own.";
  const list = policyList(PATH, {
    nothing: empty("No server policies", prose(advice)),
    mayChange: (policy) => isAdmin && policy.source === "api",
    isServers: true,
    shadows: isAdmin && (() => get("/shadow-report?examples=10")),
  });
  const [uploads, status] = await Promise.all([
    isAdmin && modules(list.refresh),
    isAdmin && get("/config"),
    list.refresh(),
  ]);
  const add = () => editPolicy({ path: PATH, isServers: true, saved: list.refresh });
  const refused =
    status.error &&
    h(
      "p.notice",
      { "data-tone": "deny" },
      "The configuration was not reloaded, and the last good one is in force: ",
      prose(status.error),
    );
  return [
    heading(
      "Policies",
      "They judge every session, in this order. A change applies to the next action.",
      isAdmin && button("Add policy", add, { class: "primary" }),
    ),
    h("div.stack", refused, card("Server level", null, list.node), uploads),
  ];
}
