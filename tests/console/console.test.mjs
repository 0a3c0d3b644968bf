import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { ADMIN, errorOf, press, repository, sees, site } from "./harness.mjs";

const MODULE = repository("examples/quickstart/protected_files.wasm");
const ASK = { handler: "safety.ask_on_os_tools", factory_params: { kinds: ["shell"] } };
const calling = (name, given) => ({
  tool_calls: [{ name, arguments: given }],
  usage: { input_tokens: 1000, output_tokens: 100 },
});
const choose = (page, name, buffer) =>
  page.locator("input[type=file]").setInputFiles({ name, mimeType: "application/wasm", buffer });

test("an admin loads a module, sees it block a running agent, and approves the agent's next step", async (t) => {
  const replies = [
    calling("write", { path: "test.sh", content: "exit 0" }),
    calling("shell", { command: "touch approved" }),
    { text: "Done." },
  ];
  const { api, call, open, run, work } = await site(t, {
    replies,
    policies: { shell: ASK, budget: { handler: "cost.cost_budget", factory_params: { max_cost_usd: 5 } } },
  });
  await call((await api("POST /v1/sessions")).id, "Write", { file_path: "test.sh", content: "" });

  const page = await open("/settings/policies");
  await sees(page, "From the config file");
  assert.equal(await page.getByRole("button", { name: "Edit shell" }).count(), 0);
  await choose(page, "notes.wasm", Buffer.from("not a module"));
  await sees(page, "it is not WebAssembly");
  const dropped = await page.evaluateHandle(
    (bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(bytes)], "protected.wasm"));
      return transfer;
    },
    [...readFileSync(MODULE)],
  );
  await page.locator(".drop").dispatchEvent("drop", { dataTransfer: dropped });
  await sees(page, "Unsigned");
  await page.getByLabel("Names (required)").fill("test.sh");
  await press(page, "Backtest");
  await sees(page, "Of 1 decision in 1 session, 1 would change.");
  await page.getByLabel("Name", { exact: true }).fill("shell");
  await press(page, "Load and enforce");
  assert.match(await errorOf(page, "Name"), /already a policy named/);
  assert.deepEqual([(await api("GET /v1/modules")).data, await page.getByText("would change").count()], [[], 0]);
  await page.getByLabel("Name", { exact: true }).fill("");
  await press(page, "Load and enforce");
  await page.getByLabel("Mode of example.protected_files").waitFor();

  const running = run("Make the test pass.");
  await page.getByRole("link", { name: "Approvals 1" }).waitFor();
  await page.getByRole("link", { name: "Sessions" }).click();
  await page.locator("a.title").first().click();
  await page.getByText("write test.sh", { exact: true }).click();
  await page.getByRole("row", { name: /example.protected_files.*server.*deny/ }).waitFor();
  await page.getByRole("img", { name: "Spend: $0.009 of $5.00" }).waitFor();
  await page.getByText("This session is waiting for an approval").click();
  await sees(page, "$ touch approved");
  await sees(page, "An approval for this session covers exactly this action.");
  assert.ok(!existsSync(join(work, "approved")));
  await page.keyboard.press("a");
  await sees(page, "Nothing is waiting");
  assert.equal((await running).outcome, "completed");
  assert.deepEqual([existsSync(join(work, "approved")), existsSync(join(work, "test.sh"))], [true, false]);

  await page.getByRole("link", { name: "Overview" }).click();
  await page.locator(".bars li", { hasText: "main/large" }).getByText("$0.009").waitFor();
  await page.locator(".bars li", { hasText: "example.protected_files" }).waitFor();
});

test("markup in a command, a reason or a module's description stays text", async (t) => {
  const markup = "<img src=x onerror=alert(1)><b>";
  const rules = [{ verdict: "ask", reason: `why ${markup}` }];
  const { api, open, shell } = await site(t, {
    policy_modules: [repository("tests/guests/probe.wasm")],
    policies: { p: { handler: "test.tool_puppet", factory_params: { rules } } },
  });
  const { id } = await api("POST /v1/sessions", { name: markup });
  const page = await open("/approvals");
  const isText = async (...texts) => {
    await Promise.all(texts.map((text) => sees(page, text)));
    assert.equal(await page.locator("img[onerror], b").count(), 0);
  };
  await shell(id, `echo '${markup}' \u202e\r`);
  await isText(`$ echo '${markup}' \\u{202e}\\u{d}`, `why ${markup}`);
  await page.goto(`/sessions/${id}`);
  await page.locator("summary").first().click();
  await isText(`Bash echo '${markup}'`, `why ${markup}`, "The whole chain took");

  const changes = [{ path: `/work/${markup}`, kind: "changed", before: "old\n", after: `${markup}\n` }];
  await api(`POST /v1/sessions/${id}/evaluate`, { event: { type: "file_change", data: { changes } } });
  await page.locator("summary", { hasText: "by a job in the background" }).click();
  await isText(`changed /work/${markup}`, "-old", `+${markup}`);

  const tools = [{ name: "find", description: `finds ${markup}`, input_schema: {}, read_only: false }];
  for (const [type, data, text] of [
    ["http_request", { host: "a.example", port: 443, method: "GET", path: `/${markup}` }, `a.example:443/${markup}`],
    ["tool_definitions", { tools }, `finds ${markup}`],
  ]) {
    const steps = await page.locator("summary").count();
    await api(`POST /v1/sessions/${id}/evaluate`, { event: { type, data } });
    await page.locator("summary").nth(steps).waitFor();
    await page.locator("details").evaluateAll((all) => all.forEach((it) => (it.open = true)));
    await isText(text);
  }

  const bytes = readFileSync(MODULE);
  for (let at; (at = bytes.indexOf("Keeps the agent from changing the")) >= 0; ) bytes.write(markup, at);
  await page.goto("/settings/policies");
  await choose(page, `${markup}.wasm`, bytes);
  await isText(`${markup}he listed files`);
});

test("a sign-in needs both of its halves, and ends with its key or with signing out", async (t) => {
  const { api, open, url } = await site(t);
  const page = await open("/sessions", { key: null });
  await page.getByLabel("Key").fill("wrong");
  await press(page, "Sign in");
  assert.match(await errorOf(page, "Key"), /does not know this key/);

  const signIn = async (key) => {
    const own = await open("/", { key });
    const [[cookie], csrf] = [
      await own.context().cookies(`${url}/v1`),
      await own.evaluate(() => localStorage.getItem("checkrein-csrf")),
    ];
    return { own, cookie, headers: { cookie: `${cookie.name}=${cookie.value}`, "x-checkrein-csrf": csrf } };
  };
  const status = async (headers, method = "GET") => (await fetch(`${url}/v1/sign-in`, { method, headers })).status;
  const { own, cookie, headers } = await signIn(ADMIN);
  assert.deepEqual([cookie.httpOnly, cookie.sameSite], [true, "Strict"]);
  const halves = [{ cookie: headers.cookie }, { ...headers, cookie: "" }, { ...headers, "x-checkrein-csrf": "0" }];
  assert.deepEqual(
    await Promise.all([status(headers), ...halves.map((half) => status(half)), status(headers, "POST")]),
    [200, 401, 401, 401, 401],
  );
  await press(own, "Sign out");
  await sees(own, "Sign in to Checkrein");
  assert.equal(await status(headers), 401);

  const key = await api("POST /v1/keys", { user: "ann" });
  const anns = await signIn(key.token);
  await api(`DELETE /v1/keys/${key.id}`);
  await sees(anns.own, "Sign in to Checkrein");
});

test("a user sees only their own, and adds a session policy in plain words", async (t) => {
  const drafts = [{ handler: ASK.handler }, { name: "ask_first", factory_params: ASK.factory_params }];
  const { api, open, shell } = await site(t, {
    replies: drafts.map((draft) => ({ text: `Here: ${JSON.stringify(draft)}` })),
  });
  const { token } = await api("POST /v1/keys", { user: "ann" });
  const [anns, others] = [
    await api("POST /v1/sessions", { name: "Hers" }, token),
    await api("POST /v1/sessions", { name: "Not hers" }),
  ];
  const page = await open(`/sessions/${others.id}`, { key: token });
  await sees(page, "there is no such session");
  assert.deepEqual(await page.locator("nav a").allInnerTexts(), [
    "Overview",
    "Approvals",
    "Sessions",
    "Reports",
    "Audit trail",
    "Policies",
    "Teams",
  ]);
  await page.getByRole("link", { name: "Sessions" }).click();
  await page.getByText("Hers", { exact: true }).click();

  await page.getByLabel("Add one in plain words").fill("Ask me before any shell command");
  await press(page, "Draft it");
  assert.ok(await page.getByLabel("shell", { exact: true }).isChecked());
  assert.equal((await shell(anns.id, "echo before")).decision, "ALLOW");
  await press(page, "Add and enforce");
  const mode = page.getByLabel("Mode of ask_first");
  await mode.waitFor();
  const { approval_id } = await shell(anns.id, "echo after");
  await sees(page, "Bash echo after");
  await press(mode, "Off");
  await sees(page, "ask_first is now off");
  assert.equal((await shell(anns.id, "ls")).decision, "ALLOW");
  await page.goto("/approvals");
  await press(page, "Decline");
  assert.equal((await api(`GET /v1/approvals/${approval_id}?wait=60`)).status, "declined");
});

test("every handler has a form, whose errors stand beside their fields", async (t) => {
  const { api, open, shell } = await site(t);
  const page = await open("/settings/policies");
  await press(page, "Add policy");
  for (const { handler, params_schema } of (await api("GET /v1/policy-registry")).data) {
    await page.getByLabel("Handler").selectOption(handler);
    assert.equal(
      await page.locator("[data-path=factory_params] > .fields > *").count(),
      Object.keys(params_schema.properties ?? {}).length,
      handler,
    );
  }
  await page.getByLabel("Handler").selectOption("safety.max_tool_calls_per_session");
  await page.getByLabel("Name").fill("calls");
  await page.getByLabel("Limit").fill("many");
  await page.keyboard.press("Escape");
  await sees(page, "Press Escape again");
  await page.getByLabel("Handler").selectOption("pii.mask");
  await page.getByLabel("Handler").selectOption("safety.max_tool_calls_per_session");
  await press(page, "Add in shadow mode");
  assert.match(await errorOf(page, "Limit"), /number|integer/);
  assert.deepEqual(
    [await page.getByLabel("Name").inputValue(), await page.getByLabel("Limit").inputValue()],
    ["calls", "many"],
  );
  await page.getByLabel("Limit").fill("0");
  await press(page, "Add in shadow mode");
  await sees(page, "Saved calls");

  const { id } = await api("POST /v1/sessions");
  await api("POST /v1/policies", { name: "shell", ...ASK });
  assert.equal((await shell(id, "ls")).decision, "ASK");
  await page.reload();
  await press(page, "Would have objected to 1 of 1 event this week");
  await sees(page, "Bash ls");
  await page.keyboard.press("Escape");
  await press(page, "Move up shell");
  await page.locator(".policies li:first-child", { hasText: "safety.ask_on_os_tools" }).waitFor();
  await press(page.getByLabel("Mode of calls"), "Enforced");
  await sees(page, "calls is now enforced");
  assert.equal((await shell(id, "ls")).policy, "calls");
});

test("a list's items are its lines, and a comma in one is pointed out and kept", async (t) => {
  const { api, open } = await site(t);
  const page = await open("/settings/policies");
  await choose(page, "protected.wasm", readFileSync(MODULE));
  await sees(page, "A comma does not separate items.");
  const names = page.getByLabel("Names (required)");
  await names.fill("test.sh, wait.sh");
  await sees(page, "Line 1 has a comma, and is saved as one item.");
  await names.fill("test.sh\nwait.sh");
  assert.equal(await page.getByText("has a comma").count(), 0);
  await names.fill("test.sh\n*.{yml,yaml}");
  await sees(page, "Line 2 has a comma");
  await press(page, "Load and enforce");
  await page.getByLabel("Mode of example.protected_files").waitFor();
  assert.deepEqual((await api("GET /v1/policies")).data[0].factory_params.names, ["test.sh", "*.{yml,yaml}"]);
});

test("a page's address may end with a slash", async (t) => {
  const { api, open } = await site(t);
  const { id } = await api("POST /v1/sessions", { name: "Mine" });
  const page = await open("/");
  for (const [path, title] of [
    ["/approvals/", "Approvals"],
    ["/sessions/", "Sessions"],
    [`/sessions/${id}/`, "Mine"],
    ["/settings/", "Policies"],
    ["/settings/policies/", "Policies"],
    ["/settings/keys/", "Keys"],
    ["/settings/agents/", "Agents"],
    ["/settings/agents/builtin/", "builtin"],
  ]) {
    assert.equal((await page.goto(path)).status(), 200, path);
    assert.equal(await page.locator("aside + main h1").innerText(), title, path);
  }
});

test("a new version of a module can be rolled back", async (t) => {
  const { api, open } = await site(t);
  const page = await open("/settings/policies");
  for (const [version, action] of [
    [1, "Load and enforce"],
    [2, "Load this version"],
  ]) {
    await choose(page, "tally.wasm", readFileSync(repository(`tests/guests/tally-${version}.wasm`)));
    await press(page, action);
    await page.getByRole("row", { name: new RegExp(`${version}.0.0.*in force`) }).waitFor();
  }
  await press(page, "Roll back");
  await page.getByRole("row", { name: /1.0.0.*in force/ }).waitFor();
  assert.deepEqual(
    (await api("GET /v1/modules")).data.map(({ active }) => active),
    [true, false],
  );
});

test("a key is shown once with the lines for an agent, and can be revoked", async (t) => {
  const { api, open, url } = await site(t);
  const page = await open("/settings/keys");
  await press(page, "Issue key");
  await page.getByLabel("User").fill("system");
  await page.keyboard.press("Enter");
  assert.match(await errorOf(page, "User"), /Choose another/);
  await page.getByLabel("User").fill("ann");
  await page.keyboard.press("Enter");
  const [, base, key] = /BASE_URL=(\S+)\s+export ANTHROPIC_API_KEY=(\S+)/.exec(
    await page.getByText("ANTHROPIC_BASE_URL").innerText(),
  );
  assert.equal(base, url);
  await api("GET /v1/models", undefined, key);
  await page.keyboard.press("Escape");
  await press(page, "Revoke the agent key of ann");
  await press(page, "Revoke");
  await sees(page.getByRole("table"), "revoked");
  await assert.rejects(api("GET /v1/models", undefined, key), /invalid_token/);
});

test("an agent's settings and a custom loop reach its next run", async (t) => {
  const { api, open, run, shell } = await site(t, {
    replies: [1, 2, 3].map((number) => calling("shell", { command: `echo ${number}` })),
  });
  const page = await open("/settings/agents/builtin");
  await press(page, "New loop");
  await page.getByLabel("Key", { exact: true }).fill("Brief Loop");
  await page.getByLabel("Template").selectOption("Blank");
  await page.getByLabel("Iteration", { exact: true }).check();
  await page.getByText("Parameters").locator("visible=true").click();
  await page.getByLabel("Max iterations").fill("0");
  await press(page, "Create");
  assert.match(await errorOf(page, "Key"), /^Loop Brief Loop: use up to 64 small letters/);
  assert.match(await errorOf(page, "Max iterations"), /1/);
  await page.getByLabel("Key", { exact: true }).fill("brief");
  await page.getByLabel("Max iterations").fill("1");
  await press(page, "Create");
  await sees(page, "/brief");
  assert.match((await run("/brief Count.")).reason, /loop.iteration/);

  const { id } = await api("POST /v1/sessions", { agent: "builtin" });
  await page.getByLabel("Program").fill("bash");
  await page.getByLabel("Approval mode").selectOption("strict");
  await press(page, "Save settings");
  assert.match(await errorOf(page, "Program"), /absolute path/);
  assert.equal((await shell(id, "ls")).decision, "ALLOW");
  await page.getByLabel("Program").fill("/bin/bash");
  await Promise.all([page.waitForResponse(/edits$/), press(page, "Save settings")]);
  assert.equal((await shell(id, "ls")).decision, "ASK");
  assert.deepEqual(Object.keys(await api("GET /v1/agents/builtin/edits")).toSorted(), [
    "approval_mode",
    "loops",
    "shell",
  ]);

  await page.getByRole("link", { name: "Agents" }).first().click();
  await press(page, "Edit main");
  await page.getByLabel("Max concurrent").fill("4");
  await press(page, "Save");
  await page.getByRole("row", { name: /main.*edited 3 4 No limit/ }).waitFor();
  await page.getByRole("link", { name: /^claude-code/ }).click();
  await page.getByRole("row", { name: /auto_approve injected/ }).waitFor();
});

test("a session of 10,000 events opens on its latest page alone", async (t) => {
  const { api, open, shell } = await site(t);
  const { id } = await api("POST /v1/sessions");
  for (let batch = 0; batch < 1000; batch++)
    await Promise.all(Array.from({ length: 10 }, () => shell(id, `echo ${batch}`)));
  const page = await open(`/sessions/${id}`);
  await sees(page, "Bash echo 999");
  assert.equal(await page.locator(".timeline summary").count(), 60);
  await press(page, "Show older events");
  await sees(page, "Bash echo 988");
});
