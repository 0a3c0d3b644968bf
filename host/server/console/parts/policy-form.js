// The form of a policy, from its handler's schema.

import { patch, post, Refusal } from "../api.js";
import { notice } from "../blocks.js";
import { toast } from "../controls.js";
import { dialog } from "../dialog.js";
import { fill, h, prose } from "../dom.js";
import { differences, saving } from "../editing.js";
import { field, fields } from "../fields.js";
import { form, labelled, select } from "../form.js";
import { headline } from "../format.js";

const GRANTS = {
  description: 'What it may reach, such as `{"llm": true}` or `{"http": [{"origin": "https://api.example.com"}]}`.',
};

const names = (description) => ({ description, type: "array", items: { type: "string" } });
const flag = (description, usual) => ({ description, type: "boolean", default: usual });

/** The keys of an entry that say when it runs, and who answers its questions. */
const CONDUCT = {
  properties: {
    condition: { description: 'The labels that must hold for it to run, such as `{"tier": ["free"]}`.' },
    on_error: { description: "What its failure means.", enum: ["deny", "abstain"], default: "deny" },
    ask_timeout: { description: "Seconds before an unanswered question denies.", type: "integer" },
    allow_for_session: flag("Whether an approval may last for the session.", true),
    allow_always: flag("Whether one may last for good.", true),
    allow_self_approval: flag("Whether the session's user may approve. With approvers, they may not by default."),
    approvers: {
      description:
        "Who may approve, besides the server's admins. With none, the session's user and their team's admins may.",
      properties: { users: names(), teams: names("Their members."), team_admins: names("The admins of these teams.") },
    },
  },
};

function picked(entry, keys) {
  return Object.fromEntries(keys.map((key) => [key, entry[key]]).filter(([, value]) => value != null));
}

/** The fields of an entry. Only an admin's policy of the server or a team can have grants. */
export function entryFields(handlers, start, { isServers, isFixed }) {
  const usable = handlers.filter(({ needs }) => isServers || !needs.length);
  const offered = [...new Set([start.handler, ...usable.map(({ handler }) => handler)])].filter(Boolean);
  const choice = select(offered.toSorted(), start.handler, { disabled: isFixed, onchange: () => show({}) });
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
      known && (factory_params ?? {}).constructor === Object
        ? fields(known.params_schema, { path: "factory_params", value: factory_params })
        : field("Parameters", {}, place("factory_params", factory_params)),
      isServers && field("Grants", GRANTS, place("grants", granted ?? needed)),
    ];
    made.set(choice.value, [params, grants]);
    const manual = known?.description.trim().slice(headline(known.description).length).trim();
    fill(
      about,
      known && h("p", prose(headline(known.description))),
      manual && h("details", h("summary", "More about it"), h("p.manual", manual.replaceAll(/```\w*\n?/g, ""))),
    );
    fill(
      rest,
      h("div", { "data-path": "factory_params" }, h("p.error", { role: "alert" }), params.node),
      grants && h("details", { open: Boolean(granted ?? known?.needs.length) }, h("summary", "Grants"), grants.node),
    );
    name.placeholder = choice.value;
  };
  show(start);
  const given = picked(start, Object.keys(CONDUCT.properties));
  const conduct = fields(CONDUCT, { value: given, omit: isServers ? [] : ["on_error"] });
  const more = h(
    "details",
    { open: Object.keys(given).length > 0 },
    h("summary", "Condition, failure and approvers"),
    conduct.node,
  );
  return {
    node: [labelled("Handler", "handler", choice), about, labelled("Name", "name", name), rest, more],
    read: () => ({
      name: name.value.trim() || choice.value,
      handler: choice.value,
      factory_params: params.read() ?? {},
      ...conduct.read(),
      ...(grants && { grants: grants.read() ?? null }),
    }),
  };
}

/** The work that saves a policy's form. It sends only the keys that change. */
function changing({ path, policies }, id, read) {
  const keys = ["name", "factory_params", "grants", ...Object.keys(CONDUCT.properties)];
  const current = () => {
    const policy = policies.peek().find((own) => own.id === id);
    if (!policy) throw new Refusal({ message: "Someone has removed this policy since you opened it." });
    return { value: picked(policy, keys), version: policy.version };
  };
  const send = (value, version) => {
    const changed = differences(current().value, value).map(({ path: [key] }) => [key, value[key] ?? null]);
    return patch(`${path}/${id}`, Object.fromEntries(changed), version);
  };
  return saving({ read: () => picked(read(), keys), current, send });
}

/**
 * Opens the form to change `policy`, or else to add one, perhaps from a model's `draft`. A level has its `path`, the
 * signal of its `policies`, and the `handlers`, of which the form begins at `first`.
 */
export function editPolicy(level, { policy, draft } = {}) {
  const { path, handlers, isServers, first = "cost.cost_budget" } = level;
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
      },
    });
    const adding = (label, mode) => action(label, () => post(path, { ...read(), mode }));
    const actions = policy
      ? [action("Save", changing(level, policy.id, read))]
      : [adding("Add and enforce", "enforce"), isServers && adding("Add in shadow mode", "shadow")];
    return form(
      actions.filter(Boolean),
      draft && notice("accent", "A model drafted this. Check that it says what you meant."),
      node,
    );
  });
}
