import { all, put } from "../api.js";
import { badge, card, empty, heading, table } from "../blocks.js";
import { button, toast } from "../controls.js";
import { dialog } from "../dialog.js";
import { h, prose } from "../dom.js";
import { saving } from "../editing.js";
import { fields } from "../fields.js";
import { form } from "../form.js";

export async function agents({ scope }) {
  const [known, pacings] = ["/agents", "/providers"].map((path) => scope.follow(() => all(path)));
  await scope.loaded();
  const providers = scope.view(() => {
    const nothing = empty(
      "No provider is configured",
      prose("Add one under `llm.providers` in the server's configuration, so that agents can use the gateway."),
    );
    const rows = pacings.value.map((one) => provider(one, pacings));
    return table(["Provider", "Retries", "At once", "A minute", ""], rows, nothing);
  });
  const tile = ({ name, agent, policies }) => {
    const about = [
      agent !== name && `Runs ${agent}`,
      policies.length ? policies.map((policy) => policy.name).join(", ") : "No policies of its own",
    ];
    return h(
      "a.card.agent",
      { href: `/settings/agents/${encodeURIComponent(name)}` },
      h("strong", name),
      h("small", about.filter(Boolean).join(" · ")),
    );
  };
  return [
    heading("Agents", "Choose one to see its manifest, and to edit its loops, approvals and shell."),
    h(
      "div.stack",
      scope.view(() => known.value.map(tile), "div.tiles"),
      card("Retries and limits", h("small", "Shared by every agent"), providers),
    ),
  ];
}

function provider({ name, configured, edits, schema }, pacings) {
  const value = (block, key) => edits[block]?.[key] ?? configured[block][key] ?? "No limit";
  const edit = () =>
    dialog(`Retries and limits of ${name}`, (close) => {
      const { node, read } = fields(schema, { value: edits, usual: configured });
      const current = () => {
        const own = pacings.peek().find((one) => one.name === name);
        return { value: own?.edits, version: own?.version };
      };
      const send = (changed, version) => put(`/providers/${encodeURIComponent(name)}/edits`, changed ?? {}, version);
      const save = saving({ read, current, send });
      const work = async () => {
        await save();
        close();
        toast("Saved. It applies from the next request.");
      };
      return form([{ label: "Save", work }], h("p.help", "A blank field keeps the configuration's value."), node);
    });
  const title = [h("strong", name), Object.keys(edits).length > 0 && badge("edited", "accent")];
  return [
    title,
    value("retry", "max_retries"),
    value("limits", "max_concurrent"),
    value("limits", "requests_per_minute"),
    button("Edit", edit, { "aria-label": `Edit ${name}`, "data-key": name }),
  ];
}
