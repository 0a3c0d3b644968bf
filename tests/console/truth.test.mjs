// What a page says is so.

import assert from "node:assert/strict";
import { test } from "node:test";

import { go, gone, press, repository, sees, site } from "./harness.mjs";

const ASK = { handler: "safety.ask_on_os_tools" };
/** At the price of the model `large`. */
const costing = (dollars) => ({ text: "Done.", usage: { input_tokens: 0, output_tokens: (dollars / 15) * 1e6 } });
const chart = (page, name) => page.getByRole("img", { name, exact: true }).waitFor();

test("with the server away, no page looks live", async (t) => {
  const { key, open, server, session, shell } = await site(t, { policies: { ASK } });
  await shell((await session()).id, "ls");
  const [asked, idle] = [await open("/approvals"), await open("/approvals", { key: await key("ann", "user") })];
  await Promise.all([sees(asked, "left"), sees(idle, "Nothing is waiting")]);
  server.kill("SIGKILL");
  await sees(asked, "The server cannot be reached. What you see is from");
  await Promise.all([sees(asked, "Not known"), sees(idle, "It is not known what waits")]);
  assert.ok(await asked.getByRole("button", { name: "Approve", exact: true }).isDisabled());
});

test("a page that was opened while the server was away is drawn when it is back", async (t) => {
  const page = await (await site(t)).open("/");
  const away = (route) => route.abort();
  await page.route("**/v1/**", away);
  await go(page, "Approvals");
  await sees(page, "This page cannot be shown");
  await page.unroute("**/v1/**", away);
  await sees(page, "Nothing is waiting");
});

test("the list of sessions follows those that end, and those that open while its tab is hidden", async (t) => {
  const { api, open, session } = await site(t);
  const { id } = await session({ name: "The first" });
  const page = await open("/sessions?show=100");
  const hide = (value) =>
    page.evaluate((hidden) => {
      Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await hide(true);
  for (let count = 0; count < 70; count++) await session();
  await api(`DELETE /v1/sessions/${id}`);
  await hide(false);
  await page.getByRole("row", { name: /The first ended/ }).waitFor();
  assert.equal(await page.locator("tbody tr").count(), 71);
});

test("a chart has the children's spend, says whose it is, and draws only a cap that holds", async (t) => {
  const policies = { daily: { handler: "cost.user_daily_cost_budget", factory_params: { max_cost_usd: 40 } } };
  const { api, chat, open, session } = await site(t, { policies, replies: [0.6, 0.3, 4.2].map(costing) });
  const cap = await api("POST /v1/policies", {
    name: "cap",
    handler: "cost.cost_budget",
    factory_params: { max_cost_usd: 5 },
  });
  await chat((await session()).token);
  const parent = await session();
  await chat(parent.token);
  const page = await open(`/sessions/${parent.id}?kind=denials`);
  await chart(page, "Spend: $0.30 of $5.00");
  await chat((await session({ parent: parent.id, name: "The helper" })).token);
  await chart(page, "Spend: $4.50 of $5.00");
  await sees(page.locator(".facts"), "$4.50");
  await page.getByRole("img", { name: /^The user's spend since .* \(UTC\): \$5.10 of \$40.00$/ }).waitFor();
  assert.match(await page.locator(".gauge figcaption").first().innerText(), /[A-Z][a-z]{2} \d/);

  for (const [change, words] of [
    [{ mode: "shadow" }, "is in shadow mode"],
    [{ mode: "enforce", factory_params: { max_cost_usd: 9 } }, "has been changed"],
    [{ enabled: false }, "has been removed or switched off"],
  ]) {
    await api(`PATCH /v1/policies/${cap.id}`, change);
    await page.reload();
    await sees(page, words);
    assert.equal(await page.getByText("of $5.00").count(), 0);
  }
  await page.getByRole("link", { name: "The helper" }).click();
  await page.getByRole("heading", { name: "The helper" }).waitFor();
});

test("an assumed price is called so", async (t) => {
  const { chat, open, session } = await site(t, { replies: [costing(0.3)] });
  await chat((await session()).token, "unheard-of-9");
  const page = await open("/");
  await sees(page.locator(".bars li", { hasText: "unheard-of-9" }), "assumed");
  await sees(page, "Spend by day (UTC)");
  await page.goto("/sessions");
  await sees(page.getByRole("table"), "assumed");
});

test("a backtest replays more than a few sessions", async (t) => {
  const { call, open, session } = await site(t);
  for (let count = 0; count < 30; count++)
    await call((await session()).id, "Write", { file_path: count % 5 ? "a" : "test.sh", content: "" });
  const page = await open("/settings/policies");
  await page.locator("input[type=file]").setInputFiles(repository("examples/quickstart/protected_files.wasm"));
  await page.getByLabel("Names (required)").fill("test.sh");
  await press(page, "Backtest");
  await sees(page, "Of 30 decisions in 30 sessions, 6 would change.");
});

test("a policy shows its condition and what its failure means, and a shadow denial is marked", async (t) => {
  const { api, open, session, shell } = await site(t);
  const { id } = await api("POST /v1/policies", {
    name: "ask",
    ...ASK,
    condition: { tier: "free" },
    on_error: "abstain",
  });
  await api("POST /v1/policies", {
    name: "trial",
    handler: "access.commands",
    factory_params: { deny: ["make"] },
    mode: "shadow",
  });
  const page = await open("/settings/policies");
  await Promise.all([sees(page, "Only if tier: free"), sees(page, "Lets actions through if it fails")]);
  await press(page, "Edit ask");
  await page.getByLabel("On error").selectOption("");
  await press(page, "Save");
  await gone(page, "Lets actions through if it fails");
  assert.deepEqual((await api(`GET /v1/policies/${id}`)).condition, { tier: ["free"] });

  const own = await session();
  await shell(own.id, "make");
  await page.goto(`/sessions/${own.id}`);
  await sees(page, "trial would have denied this.");
  assert.match(await page.locator(".timeline .day").innerText(), /\d{4}/);
});

test("a loop's approval mode holds in a run under the server", async (t) => {
  const replies = [{ tool_calls: [{ name: "shell", arguments: { command: "touch made" } }] }, { text: "Done." }];
  const { api, open, run } = await site(t, { replies });
  await api("PUT /v1/agents/builtin/edits", {
    loops: { careful: { gates: { iteration: { max_iterations: 9 } }, approval_mode: "strict" } },
  });
  const [page, running] = await Promise.all([open("/settings/agents/builtin"), { summary: run("/careful Make it.") }]);
  await press(page, "Edit careful");
  await sees(page, "Under a server it holds beside the server's");
  await Promise.race([
    page.getByRole("link", { name: "Approvals 1" }).waitFor(),
    running.summary.then((it) => assert.fail(JSON.stringify(it))),
  ]);
  await api(`POST /v1/approvals/${(await api("GET /v1/approvals")).data[0].id}`, { action: "accept" });
  const { outcome, reason } = await running.summary;
  assert.equal(outcome, "completed", reason);
});
