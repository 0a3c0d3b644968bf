// Nothing that an admin has saved or typed is lost.

import assert from "node:assert/strict";
import { test } from "node:test";

import { ADMIN, go, gone, press, sees, site } from "./harness.mjs";

const denying = (...deny) => ({ handler: "access.commands", factory_params: { deny } });

test("two admins on one agent keep each other's changes, and see a conflict", async (t) => {
  const { api, open, url } = await site(t);
  const [one, other] = [await open("/settings/agents/builtin"), await open("/settings/agents/builtin")];
  const { version } = await api("GET /v1/agents/builtin");
  await other.getByLabel("Language").fill("French");
  await press(other, "New loop");
  await other.getByLabel("Key", { exact: true }).fill("brief");
  await one.getByLabel("Approval mode").selectOption("strict");
  await press(one, "Save settings");
  await sees(one, "Saved.");

  await press(other, "Create");
  await sees(other, "/brief");
  await press(other, "Save settings");
  await sees(other, "Approval mode is now strict. Nothing was saved.");
  await Promise.all([other.waitForResponse(/edits$/), press(other, "Save settings")]);
  const { approval_mode, language, loops } = await api("GET /v1/agents/builtin/edits");
  assert.deepEqual([approval_mode, language, Object.keys(loops)], ["strict", "French", ["brief"]]);

  const headers = { authorization: `Bearer ${ADMIN}`, "if-match": `"${version}"` };
  assert.equal((await fetch(`${url}/v1/agents/builtin/edits`, { method: "PUT", headers })).status, 412);
});

test("renaming a policy from an older page keeps its new list, and its shadow report", async (t) => {
  const { api, open, session, shell } = await site(t);
  const { id } = await api("POST /v1/policies", { name: "old", mode: "shadow", ...denying("make") });
  await shell((await session()).id, "make");
  const page = await open("/settings/policies");
  await press(page, "Edit old");
  await page.getByLabel("Name", { exact: true }).fill("new");
  await api(`PATCH /v1/policies/${id}`, denying("make", "curl"));
  await press(page, "Save");
  await sees(page, "since you opened it: Deny is now make, curl.");
  await press(page, "Save");
  await sees(page, "Saved new.");
  assert.deepEqual((await api(`GET /v1/policies/${id}`)).factory_params.deny, ["make", "curl"]);
  await page.reload();
  await sees(page, "Would have objected to 1 of 1 event this week");
});

test("two people's changes to one list are both kept, even if it was not there or is emptied", async (t) => {
  const { api, open } = await site(t);
  const { id } = await api("POST /v1/policies", { name: "rule", ...denying("wget") });
  const page = await open("/settings/policies");
  await press(page, "Edit rule");
  await page.getByLabel("Ask", { exact: true }).fill("curl");
  await page.getByLabel("Deny", { exact: true }).fill("");
  await api(`PATCH /v1/policies/${id}`, { factory_params: { deny: ["wget", "nc"], ask: ["make"] } });
  await press(page, "Save");
  await sees(page, "Nothing was saved.");
  await press(page, "Save");
  await sees(page, "Saved rule.");
  assert.deepEqual((await api(`GET /v1/policies/${id}`)).factory_params, { deny: ["nc"], ask: ["curl", "make"] });
});

test("two people's changes to a team's members are both kept", async (t) => {
  const { api, open } = await site(t);
  await api("POST /v1/teams", { name: "apps", members: ["ann", "bob"] });
  const page = await open("/settings/teams/apps");
  await press(page, "Edit");
  await page.getByLabel("Members", { exact: true }).fill("ann\nbob\ncy");
  await api("PATCH /v1/teams/apps", { members: ["ann", "dee"] });
  await press(page, "Save");
  await sees(page, "Members is now ann, dee.");
  await press(page, "Save");
  await sees(page, "ann, cy, dee");
});

test("what was typed outlasts another template, a click on a link, Back and a lapsed sign-in", async (t) => {
  const { api, key, open } = await site(t);
  const first = await api("POST /v1/keys", { user: "ida", role: "admin" });
  const page = await open("/settings/agents", { key: first.token });
  await page.getByRole("link", { name: /^builtin/ }).click();
  await page.getByLabel("Language").fill("French");
  for (const leave of [
    () => go(page, "Sessions"),
    () => page.evaluate(() => history.back()),
    () => press(page, "Sign out"),
  ]) {
    const asked = page.waitForEvent("dialog").then((dialog) => dialog.dismiss());
    await Promise.all([asked, leave()]);
    await page.waitForURL(/builtin$/);
  }
  await press(page, "New loop");
  const loop = page.getByRole("dialog", { name: "A new loop" });
  await loop.getByLabel("Key", { exact: true }).fill("brief");
  await loop.getByLabel("Description").fill("A short one.");
  await loop.getByLabel("Template").selectOption("Blank");
  await loop.getByLabel("Iteration", { exact: true }).check();

  await api(`DELETE /v1/keys/${first.id}`);
  const again = page.getByRole("dialog", { name: "Your sign-in has ended" });
  await again.getByLabel("Key").fill(await key("ida", "admin"));
  await press(again, "Sign in");
  await gone(page, "What you have typed is kept");
  await press(loop, "Create");
  await sees(page, "/brief");
  assert.equal(await page.getByLabel("Language").inputValue(), "French");
  assert.equal((await api("GET /v1/agents/builtin/edits")).loops.brief.description, "A short one.");
});

test("ending the default session locks no client out", async (t) => {
  const { api, chat, key, open } = await site(t, { replies: [{ text: "One." }, { text: "Two." }] });
  const anns = await key("ann", "agent");
  await chat(anns);
  const page = await open(`/sessions/${(await api("GET /v1/sessions")).data[0].id}`);
  await press(page, "End session");
  await press(page.getByRole("dialog"), "End session");
  await sees(page.locator(".facts"), "ended");
  await chat(anns);
  const sessions = (await api("GET /v1/sessions")).data.map(({ name, ended_at }) => [name, Boolean(ended_at)]);
  assert.deepEqual(sessions, [
    ["default", false],
    ["default", true],
  ]);
});

test("a second tab follows a change of user", async (t) => {
  const { key, open } = await site(t);
  const first = await open("/");
  const second = await first.context().newPage();
  await second.goto("/sessions");
  await sees(second.locator(".account"), "admin");
  await press(first, "Sign out");
  await sees(second, "Sign in to Checkrein");
  await first.getByLabel("Key").fill(await key("ann", "user"));
  await press(first, "Sign in");
  await sees(second.locator(".account"), "ann");
  assert.equal(await second.getByRole("link", { name: "Keys" }).count(), 0);
});
