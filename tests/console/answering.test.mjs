// The console never answers a question that the person is not looking at, and shows each one whole.

import assert from "node:assert/strict";
import { test } from "node:test";

import { press, repository, sees, site } from "./harness.mjs";

const policies = { ask: { handler: "safety.ask_on_os_tools" } };
const puppet = (rule) => ({
  policy_modules: [repository("tests/guests/probe.wasm")],
  policies: { p: { handler: "test.puppet", factory_params: { rules: [{ verdict: "ask", ...rule }] } } },
});

async function waiting(t, count) {
  const own = await site(t, { policies });
  const [{ id }, ids] = [await own.session(), []];
  for (let number = 1; number <= count; number++) ids.push((await own.shell(id, `make step-${number}.`)).approval_id);
  const page = await own.open("/approvals");
  await sees(page, `$ make step-${count}.`);
  const accepted = async () =>
    (await own.api("GET /v1/approvals?status=resolved")).data
      .filter(({ status }) => status === "accepted")
      .map((it) => ids.indexOf(it.id) + 1);
  return { ...own, page, ids, accepted, chosen: page.locator(".question[aria-current]") };
}

/** Answers are ignored for a moment after cards have moved. */
const settle = (page) => page.waitForTimeout(600);

test("after an answer the next card is chosen, and a card out of view is not answered", async (t) => {
  const { page, accepted, chosen } = await waiting(t, 20);
  for (let step = 1; step < 10; step++) await page.keyboard.press("j");
  await sees(chosen, "step-10.");
  await page.keyboard.press("d");
  await sees(chosen, "step-11.");
  await settle(page);
  await page.keyboard.press("Shift+A");
  await sees(chosen, "step-12.");
  assert.deepEqual(await accepted(), [11]);

  await settle(page);
  await page.evaluate(() => scrollTo(0, 0));
  await page.keyboard.press("a");
  await sees(page, "Nothing was answered");
  assert.deepEqual(await accepted(), [11]);
  await settle(page);
  await page.keyboard.press("a");
  await sees(chosen, "step-13.");
  assert.deepEqual(await accepted(), [12, 11]);
});

test("a chosen card that someone else answers stays, and the keys answer no other", async (t) => {
  const { api, page, ids, accepted, chosen } = await waiting(t, 2);
  await api(`POST /v1/approvals/${ids[0]}`, { action: "decline" });
  await sees(chosen, "Declined. Answered by admin.");
  await settle(page);
  await page.keyboard.press("a");
  await sees(chosen, "step-1.");
  await page.keyboard.press("j");
  await sees(chosen, "step-2.");
  assert.deepEqual(await accepted(), []);
});

test("with many waiting, the oldest is first, and a link leads to its own question", async (t) => {
  const { page, ids, chosen } = await waiting(t, 105);
  await sees(chosen, "step-1.");
  assert.equal(await page.locator(".question").count(), 105);
  await page.goto(`/approvals/${ids[104]}`);
  await sees(chosen, "step-105.");
});

test("an answer shows what came of it, in the order of the answers", async (t) => {
  const { api, page, ids, chosen } = await waiting(t, 2);
  await api(`POST /v1/approvals/${ids[1]}`, { action: "accept" });
  await api("POST /v1/policies", { handler: "access.commands", factory_params: { deny: ["make"] } });
  await page.locator(".question").nth(1).waitFor({ state: "detached" });
  await settle(page);
  await press(chosen, "Approve");
  await sees(page.locator(".toasts"), "Approved, then denied");
  await page.getByRole("row").nth(2).waitFor();
  const rows = await page.locator("tbody tr").allInnerTexts();
  assert.match(rows[0], /make step-1\.[^]*Approved, then denied/);
  assert.match(rows[1], /make step-2\.[^]*Approved\s/);
});

test("a card names its model or tool, colours a patch, folds a long write, and leaves writing as it is", async (t) => {
  const { api, call, open, session } = await site(t, puppet({ reason: "Is `this` wanted?" }));
  const { id } = await session();
  const words = "👩‍💻 می‌خواهم";
  const decide = (event) => api(`POST /v1/sessions/${id}/evaluate`, { event });
  await decide({ type: "llm_request", data: { model: "claude-opus-4-5", last_user_message: `${words} a\u200db` } });
  await decide({ type: "tool_result", data: { result: "ok" }, request_data: { name: "WebFetch", arguments: {} } });
  await call(id, "apply_patch", {
    input: `*** Begin Patch\n*** Update File: a\n-old\n${"+new\n".repeat(50)}*** Delete File: prod.env\n*** End Patch`,
  });
  await call(id, "Write", {
    file_path: "b",
    content: Array.from({ length: 3000 }, (_, at) => `row ${at}\r\n`).join(""),
  });

  const page = await open("/approvals");
  await page.getByRole("heading", { name: "A request to claude-opus-4-5" }).waitFor();
  await page.getByRole("heading", { name: "The result of WebFetch" }).waitFor();
  await sees(page, `${words} a\\u{200d}b`);
  await sees(page.locator("[data-tone=deny]"), "-old");
  await sees(page.locator("[data-tone=allow]"), "+new");
  await sees(page, "*** Delete File: prod.env");
  assert.equal(await page.locator(".asks code").first().innerText(), "this");
  await sees(page, "+row 3 ");
  assert.equal(await page.getByText(/row 2999|u\{d\}/).count(), 0);
  await press(page, "Show all 3,001 lines");
  await sees(page, "+row 2999");
});

test("a countdown goes by the server's clock", async (t) => {
  const { open, session, shell } = await site(t, { policies: { ask: { ...policies.ask, ask_timeout: 5400 } } });
  await shell((await session()).id, "ls");
  const page = await open("/");
  await page.clock.setSystemTime(Date.now() + 86_400_000);
  await page.goto("/approvals");
  await sees(page, /1 h \d+ min left/);
});
