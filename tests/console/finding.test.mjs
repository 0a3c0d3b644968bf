// People can find sessions, records and settings.

import assert from "node:assert/strict";
import { test } from "node:test";

import { go, gone, press, sees, site } from "./harness.mjs";

const policies = { rule: { handler: "access.commands", factory_params: { deny: ["make"] } } };

async function lists(page, ...titles) {
  await page.waitForFunction(
    (wanted) => [...document.querySelectorAll("a.title")].map((it) => it.textContent).join() === wanted,
    titles.join(),
  );
}

test("sessions are searched and filtered, denials are marked, and Back returns to the same place", async (t) => {
  const { open, session, shell } = await site(t, { policies, teams: { apps: { members: ["ann"] } } });
  await shell((await session({ user: "ann", name: "Refunds", agent: "codex", workspace: "/srv/Ledger" })).id, "make");
  await session({ user: "bob", name: "Indexing", agent: "pi" });
  for (let count = 0; count < 60; count++) await session({ user: "cy", name: `Other ${count}` });

  const page = await open("/sessions");
  for (const [label, value, title] of [
    ["Search", "ledger refu", "Refunds"],
    ["User", "BOB", "Indexing"],
    ["Team", { label: "apps" }, "Refunds"],
    ["Agent", { label: "pi" }, "Indexing"],
    ["Decision", { label: "Had a denial" }, "Refunds"],
  ]) {
    const control = page.getByLabel(label, { exact: true });
    await (value.label ? control.selectOption(value) : control.fill(value));
    await lists(page, title);
    await page.reload();
    await lists(page, title);
    assert.equal(await page.getByText("1 denial").count(), Number(title === "Refunds"));
    await press(page, "Clear");
    await sees(page, "Other 59");
  }
  await page.getByLabel("Last day").fill("2020-01-01");
  await sees(page, "No session matches");
  await press(page, "Clear");

  await press(page, "Show older sessions");
  await page.getByRole("link", { name: "Refunds" }).click();
  await page.getByRole("heading", { name: "Refunds" }).waitFor();
  await page.goBack();
  await page.waitForFunction(
    () => document.querySelector("tbody tr:nth-child(62)")?.getBoundingClientRect().top < innerHeight,
  );
});

test("the overview has every user, follows the spend, and leads to what it counts", async (t) => {
  const replies = Array.from({ length: 10 }, (_, at) => ({
    text: "Done.",
    usage: { input_tokens: 10_000 - 1000 * at, output_tokens: 0 },
  }));
  const { chat, open, session, shell } = await site(t, { policies, replies });
  const page = await open("/");
  for (let number = 1; number <= 10; number++)
    await chat((await session({ user: `user-${number}`, name: `Work ${number}` })).token);
  await shell((await session()).id, "make all");
  await page.getByText("2 more").click();
  await page.getByRole("link", { name: "user-10" }).click();
  await lists(page, "Work 10");
  await go(page, "Overview");
  await page.getByRole("link", { name: "rule" }).click();
  await sees(page, "Bash make all");
});

test("the audit trail says who changed what, and can be verified", async (t) => {
  const { api, key, open, session, shell } = await site(t);
  const ida = await key("ida", "admin");
  const { id } = await api("POST /v1/policies", {
    name: "cap",
    handler: "cost.cost_budget",
    factory_params: { max_cost_usd: 5 },
  });
  await api(`PATCH /v1/policies/${id}`, { factory_params: { max_cost_usd: 500 } }, ida);
  await api("PUT /v1/agents/codex/edits", { approval_mode: "strict" }, ida);
  await shell((await session({ user: "ann" })).id, "ls");

  const page = await open("/audit", { key: await key("aud", "auditor") });
  for (const words of [
    "ida changed the policy cap.",
    "Max cost USD: 5 → 500",
    "Approval mode: not set → strict",
    "Bash ls",
  ])
    await sees(page, words);
  await page.getByLabel("User").fill("ida");
  await gone(page, "Bash ls");
  await page.getByText("ida changed the settings of the agent codex.").click();
  await page.getByRole("row", { name: "Approval mode not set strict" }).waitFor();
  await press(page, "Verify the trail");
  await sees(page, "The trail is whole");
});

test("with a preset, what can be edited comes first, and no JSON is shown", async (t) => {
  const { api, open } = await site(t, { preset: "balanced" });
  await api("POST /v1/policies", { name: "own", ...policies.rule });
  const page = await open("/settings/policies");
  assert.ok((await page.getByRole("button", { name: "Edit own" }).boundingBox()).y < 400);
  assert.doesNotMatch(await page.locator("main").innerText(), /[[{]"/);
});
