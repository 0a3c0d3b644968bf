import assert from "node:assert/strict";
import { test } from "node:test";

import { errorOf, press, sees, site } from "./harness.mjs";

const MARKUP = "<img src=x onerror=alert(1)>";

test("an admin adds a team, and its own admin changes only its members", async (t) => {
  const { api, open } = await site(t);
  const page = await open("/settings/teams");
  await sees(page, "No teams yet");
  await press(page, "Add team");
  const form = page.getByRole("dialog");
  await press(form, "Add");
  assert.match(await errorOf(form, "Name"), /name/i);
  await form.getByLabel("Name", { exact: true }).fill("payments");
  await form.getByLabel("Members", { exact: true }).fill("ann, bob");
  await press(form, "Add");
  assert.match(await errorOf(form, "Members"), /comma/);
  await form.getByLabel("Members", { exact: true }).fill(`ann\n\n${MARKUP}`);
  await form.getByLabel("Admins", { exact: true }).fill("lea");
  await form.getByLabel("Models", { exact: true }).fill("small");
  await press(form, "Add");
  await page.getByRole("link", { name: "payments" }).click();
  await sees(page, MARKUP);
  await sees(page, "team.models");

  const { token } = await api("POST /v1/keys", { user: "lea" });
  const own = await open("/settings/teams/payments", { key: token });
  await press(own, "Edit");
  assert.equal(await own.getByRole("dialog").getByRole("textbox").count(), 1);
  await own.getByLabel("Members", { exact: true }).fill(`ann\n${MARKUP}\nbob`);
  await press(own, "Save");
  await sees(own, "bob, lea");
});

test("a question for someone else can be declined but not approved, and an auditor can do neither", async (t) => {
  const policies = { ask: { handler: "safety.ask_on_os_tools", approvers: { users: ["lea"] } } };
  const { api, open, shell } = await site(t, { policies });
  const { approval_id } = await shell((await api("POST /v1/sessions", { user: "ann" })).id, "make deploy");
  for (const [user, role, buttons] of [
    ["ann", "user", ["Decline"]],
    ["aud", "auditor", []],
    ["lea", "user", ["Approve", "Decline"]],
  ]) {
    const page = await open(`/approvals/${approval_id}`, { key: (await api("POST /v1/keys", { user, role })).token });
    await sees(page, "It must be approved by lea");
    const has = (name) => page.locator(".question").getByRole("button", { name, exact: true }).count();
    assert.deepEqual(
      await Promise.all(["Approve", "Decline"].map(has)),
      ["Approve", "Decline"].map((name) => Number(buttons.includes(name))),
    );
  }
});
