// Forms put each refusal where it belongs, and save what was meant.

import assert from "node:assert/strict";
import { test } from "node:test";

import { errorOf, go, press, repository, sees, site } from "./harness.mjs";

test("a refusal stands at the field that it is about", async (t) => {
  const { open } = await site(t);
  const page = await open("/settings/policies");
  await press(page, "Add policy");
  for (const [handler, typed, label, words] of [
    ["cost.user_daily_cost_budget", {}, "Max cost USD (required)", /max_cost_usd/],
    ["cost.cost_budget", { "Max cost USD": "1.000" }, "Max cost USD", /Write 1000/],
    ["cost.cost_budget", { "Max cost USD": "5", "Ask thresholds USD": "6" }, "Ask thresholds USD", /5/],
    ["github.github_policy", { "Read repos": "a/b", "Write repos": "nonsense" }, "Write repos", /nonsense/],
    ["access.commands", { Ask: "make", Deny: "rm [" }, "Deny", /rm \[/],
    ["cel.cel_policy", { "Expression (required)": "1 +" }, "Expression (required)", /./],
  ]) {
    await page.getByLabel("Handler").selectOption(handler);
    for (const [field, value] of Object.entries(typed)) await page.getByLabel(field, { exact: true }).fill(value);
    await press(page, "Add and enforce");
    assert.match(await errorOf(page, label), words, handler);
  }
  await page.getByLabel("Handler").selectOption("pii.mask");
  await press(page, "Add one");
  await page.getByLabel("Regex (required)").fill("a(b");
  await page.getByLabel("Name (required)").fill("TICKET");
  await press(page, "Add and enforce");
  assert.match(await errorOf(page, "Regex (required)"), /a\(b/);

  await page.getByLabel("Handler").selectOption("risk_score.risk_score_policy");
  assert.deepEqual(await page.getByLabel("Escalate action").locator("option").allTextContents(), [
    "Default (ASK)",
    "ASK",
    "DENY",
  ]);
});

test("a draft with a wrong value or an unknown key can be mended, and a late one opens nowhere else", async (t) => {
  const draft = [{ handler: "access.commands" }, { name: "no_make", factory_params: { deny: "make", forbid: true } }];
  const { open, session, shell } = await site(t, {
    replies: [...draft, ...draft].map((it) => ({ text: JSON.stringify(it) })),
  });
  const { id } = await session();
  const page = await open(`/sessions/${id}`);
  await page.getByLabel("Add one in plain words").fill("No make");
  await press(page, "Draft it");
  await press(page, "Add and enforce");
  assert.match(await errorOf(page, "Forbid"), /forbid/);
  await page.getByLabel("Forbid").fill("");
  await page.getByLabel("Deny", { exact: true }).fill('["make"]');
  await press(page, "Add and enforce");
  await sees(page, "Saved no_make.");
  assert.equal((await shell(id, "make")).decision, "DENY");

  const held = Promise.withResolvers();
  await page.route("**/policy-draft", (route) => held.promise.then(() => route.continue()));
  await press(page, "Draft it");
  await go(page, "Keys");
  await sees(page, "No keys yet");
  await Promise.all([page.waitForResponse(/policy-draft/), held.resolve()]);
  await page.waitForTimeout(1000);
  assert.equal(await page.getByRole("dialog").count(), 0);
});

test("a module's refusal names the policy, and a new version is known although its policy is off", async (t) => {
  const { api, open } = await site(t);
  const page = await open("/settings/policies");
  const upload = (version) =>
    page.locator("input[type=file]").setInputFiles(repository(`tests/guests/tally-${version}.wasm`));
  await upload(1);
  await page.getByLabel("Name", { exact: true }).fill("count");
  await press(page, "Load and enforce");
  await press(page.getByLabel("Mode of count"), "Off");
  await sees(page, "count is now off");
  await page.getByRole("button", { name: /^Delete/ }).click();
  await press(page.getByRole("dialog"), "Delete");
  await sees(page, "The policy count needs this module. Remove it first.");
  await page.keyboard.press("Escape");
  await upload(2);
  await press(page, "Load this version");
  await sees(page, "Roll back");
  assert.equal((await api("GET /v1/policies")).data.length, 1);
});
