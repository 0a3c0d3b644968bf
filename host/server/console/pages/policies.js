import { all, get } from "../api.js";
import { card, empty, heading, notice } from "../blocks.js";
import { button } from "../controls.js";
import { h, prose } from "../dom.js";
import { modules } from "../parts/modules.js";
import { editPolicy } from "../parts/policy-form.js";
import { modeOf, policyList } from "../parts/policy-list.js";

export async function policies({ me, isAdmin, scope }) {
  const readsAll = me.role !== "user";
  const known = scope.follow(() => all("/policies"));
  const handlers = scope.follow(() => all("/policy-registry"), { ms: 60_000 });
  const status = scope.follow(async () => readsAll && get("/config"));
  const uploads = isAdmin && scope.follow(() => all("/modules"));
  const hasShadows = () => readsAll && known.value?.some((policy) => modeOf(policy) === "shadow");
  const report = scope.follow(async () => hasShadows() && get("/shadow-report?examples=10"), {
    ms: 60_000,
    isSlow: true,
  });
  await scope.loaded();

  const level = () => ({ path: "/policies", policies: known, handlers: handlers.value, isServers: true });
  const list = (source) =>
    policyList(
      level(),
      known.value.filter((policy) => policy.source === source),
      { mayChange: () => isAdmin && source === "api", report: report.value },
    );
  const nothing = () => {
    if (known.value.length) return empty("None added here", isAdmin && "Add a budget or a guard of your own.");
    const advice = isAdmin
      ? "Add a budget or a guard, or start the server with `--preset balanced`."
      : "An admin can add some. Your sessions can have their own.";
    return empty("No server policies", prose(advice));
  };
  const configured = () => {
    const own = list("config");
    return own && card("From the config file", h("small", "These run first, and only the file can change them"), own);
  };
  const refused = () =>
    status.value.error &&
    notice(
      "deny",
      "The configuration was not reloaded, and the last good one is in force: ",
      prose(status.value.error),
    );
  return [
    heading(
      "Policies",
      "They judge every session, after its own, its agent's and its teams'. A change applies to the next action.",
      isAdmin && button("Add policy", () => editPolicy(level()), { class: "primary" }),
    ),
    h(
      "div.stack",
      scope.view(refused),
      card(
        "Added here",
        null,
        scope.view(() => list("api") || nothing()),
      ),
      isAdmin && modules(scope, uploads),
      scope.view(configured),
    ),
  ];
}
