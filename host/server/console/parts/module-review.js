// A module that is not loaded yet: what it wants, its backtest, and the ways to load it.

import { post, query } from "../api.js";
import { badge, facts } from "../blocks.js";
import { toast } from "../controls.js";
import { dialog } from "../dialog.js";
import { fill, h } from "../dom.js";
import { form } from "../form.js";
import { short, size } from "../format.js";
import { entryFields } from "./policy-form.js";
import { backtest } from "./report.js";

const CAPABILITIES = { llm: "Calls a model", http: "Calls servers", mask: "Hides text from other policies" };

export function review(name, bytes, preview) {
  const { digest, signer, trusted_as, capabilities, handlers, used_by } = preview;
  const trust = trusted_as
    ? badge(`Trusted as ${trusted_as}`, "allow")
    : badge(signer ? "Not a trusted key" : "Unsigned", "ask");
  const wants = capabilities.length
    ? capabilities.map((wanted) => badge(CAPABILITIES[wanted] ?? wanted, "ask"))
    : "Nothing but events and its own state";
  const known = facts([
    ["Signer", [trust, signer && h("small", h("code", signer))]],
    ["Wants", wants],
    ["Size", size(preview.size)],
    ["Digest", h("code", { title: digest }, short(digest))],
  ]);

  dialog(name, (close) => {
    const result = h("div.stack", { role: "status" });
    const entry = used_by.length
      ? undefined
      : entryFields(handlers, { handler: handlers[0].handler }, { isServers: true });
    const asked = () => query({ entry: entry && JSON.stringify(entry.read()) });
    const test = async () => {
      fill(result, backtest(await post(`/module-backtest${asked()}`, bytes)));
      result.scrollIntoView({ block: "nearest" });
    };
    const load = (label, mode) => ({
      label,
      async work() {
        const policy = mode && { ...entry.read(), mode };
        if (policy) await post(`/module-preview${asked()}`, bytes);
        await post("/modules", bytes);
        if (policy) await post("/policies", policy);
        close();
        toast(`Loaded ${name}.`);
      },
    });
    const loads = entry
      ? [load("Load and enforce", "enforce"), load("Load in shadow mode", "shadow"), load("Only load")]
      : [load("Load this version")];
    const users = h("p", "It would take over, with their state, in: ", h("strong", used_by.join(", ")), ".");
    return form(
      [{ label: "Backtest", work: test, isTrial: true }, ...loads],
      known,
      h("div.stack", { oninput: () => fill(result) }, entry?.node ?? users),
      result,
    );
  });
}
