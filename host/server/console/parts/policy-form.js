// The form of a policy, from its handler's schema.

import { all, patch, post } from "../api.js";
import { toast } from "../controls.js";
import { dialog } from "../dialog.js";
import { fill, h, prose } from "../dom.js";
import { field, fields } from "../fields.js";
import { form, labelled, select } from "../form.js";
import { headline } from "../format.js";

const GRANTS = {
  description: 'What it may reach, such as `{"llm": true}` or `{"http": [{"origin": "https://api.example.com"}]}`.',
};

/** The fields of an entry. Only an admin's policy of the server or a team can have grants. */
export function entryFields(handlers, start, { isServers, isFixed }) {
  const usable = handlers.filter(({ needs }) => isServers || !needs.length);
  const names = [...new Set([start.handler, ...usable.map(({ handler }) => handler)])].filter(Boolean);
  const choice = select(names.toSorted(), start.handler, { disabled: isFixed, onchange: () => show({}) });
  const [name, rest] = [Object.assign(h("input"), { value: start.name ?? "" }), h("div.stack")];
  const about = h("div.about-handler");
  // Each handler's fields are kept, so that looking at another loses nothing.
  const made = new Map();
  let [params, grants] = [undefined, undefined];

  const show = ({ factory_params, grants: granted }) => {
    const known = handlers.find(({ handler }) => handler === choice.value);
    const place = (path, value) => ({ root: {}, path, value: value ?? undefined, depth: 0 });
    const needed = known?.needs.includes("llm") ? { llm: true } : undefined;
    [params, grants] = made.get(choice.value) ?? [
      known
        ? fields(known.params_schema, { path: "factory_params", value: factory_params })
        : field("Parameters", {}, place("factory_params", factory_params)),
      isServers && field("Grants", GRANTS, place("grants", granted ?? needed)),
    ];
    made.set(choice.value, [params, grants]);
    const more = known?.description.trim().slice(headline(known.description).length).trim();
    fill(
      about,
      known && h("p", prose(headline(known.description))),
      more && h("details", h("summary", "More about it"), h("p.manual", more.replaceAll(/```\w*\n?/g, ""))),
    );
    fill(
      rest,
      h("div", { "data-path": "factory_params" }, h("p.error", { role: "alert" }), params.node),
      grants && h("details", { open: Boolean(granted ?? known?.needs.length) }, h("summary", "Grants"), grants.node),
    );
    name.placeholder = choice.value;
  };
  show(start);
  return {
    node: [labelled("Handler", "handler", choice), about, labelled("Name", "name", name), rest],
    read: () => ({
      name: name.value.trim() || choice.value,
      handler: choice.value,
      factory_params: params.read() ?? {},
      ...(grants && { grants: grants.read() ?? null }),
    }),
  };
}

/** Opens the form to change `policy`, or else to add one, perhaps from a model's `draft`. It begins at the handler `first`. */
export async function editPolicy({ path, policy, draft, first = "cost.cost_budget", isServers, saved }) {
  const handlers = await all("/policy-registry");
  dialog(policy ? `Edit ${policy.name}` : "Add a policy", (close) => {
    const { node, read } = entryFields(handlers, policy ?? draft ?? { handler: first }, {
      isServers,
      isFixed: Boolean(policy),
    });
    const action = (label, send) => ({
      label,
      async work() {
        const { name } = await send();
        close();
        toast(`Saved ${name}.`);
        await saved();
      },
    });
    const adding = (label, mode) => action(label, () => post(path, { ...read(), mode }));
    const actions = policy
      ? [action("Save", () => patch(`${path}/${policy.id}`, read()))]
      : [adding("Add and enforce", "enforce"), isServers && adding("Add in shadow mode", "shadow")];
    return form(
      actions.filter(Boolean),
      draft && h("p.notice", { "data-tone": "accent" }, "A model drafted this. Check that it says what you meant."),
      node,
    );
  });
}
