// Every page, empty and in use, in both themes and at two widths. With SCREENSHOTS set to a folder, each is saved there.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { press, repository, sees, site } from "./harness.mjs";

const SCREENS = { wide: { width: 1280, height: 800 }, phone: { width: 375, height: 740 } };
const PAGES = {
  overview: "/",
  approvals: "/approvals",
  sessions: "/sessions",
  policies: "/settings/policies",
  reports: "/reports",
  audit: "/audit",
  teams: "/settings/teams",
  users: "/settings/users",
  keys: "/settings/keys",
  agents: "/settings/agents",
};

async function look(page, name) {
  for (const [screen, size] of Object.entries(SCREENS)) {
    await page.setViewportSize(size);
    const faults = await page.evaluate(() => {
      const wide = [document.documentElement, ...document.querySelectorAll("dialog, .card")].filter(
        (box) => box.scrollWidth > box.clientWidth,
      );
      const unnamed = [...document.querySelectorAll("input, select, textarea, button")].filter(
        (it) => !(it.ariaLabel || it.labels.length || (it.matches("button") && it.textContent)),
      );
      return [
        ...wide.map(({ tagName }) => `${tagName} scrolls sideways`),
        ...unnamed.map(({ outerHTML }) => `no name: ${outerHTML}`),
      ];
    });
    assert.deepEqual(faults, [], `${name}, ${screen}`);
    for (const colorScheme of process.env.SCREENSHOTS ? ["light", "dark"] : []) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({
        path: join(process.env.SCREENSHOTS, `${name}-${screen}-${colorScheme}.png`),
        fullPage: !(await page.locator("dialog").count()),
      });
    }
  }
  await page.setViewportSize(SCREENS.wide);
}

async function visit(page, path, ready = "h1") {
  await page.goto(path);
  await page.locator(`aside + main ${ready}`).first().waitFor();
}

test("an empty page says what to do next", async (t) => {
  const { open } = await site(t);
  await look(await open("/", { key: null }), "sign-in");
  const page = await open("/");
  for (const [name, path] of Object.entries(PAGES).filter(([own]) => own !== "agents")) {
    await visit(page, path, ".empty p");
    await look(page, `empty-${name}`);
  }
});

test("every page fits its screen, and every control has a name", async (t) => {
  const commands = [
    "cargo test --quiet",
    "cat .env",
    "git diff --stat",
    "psql -h db.production.internal -c 'select 1'",
    "cargo fmt",
    "git push --force origin main",
  ];
  const usage = (index) => ({ input_tokens: 22_000 + 9000 * (index % 6), output_tokens: 700 });
  const replies = Array.from({ length: 40 }, (_, index) => ({ text: "Working.", usage: usage(index) }));
  const policies = {
    budget: { handler: "cost.cost_budget", factory_params: { max_cost_usd: 2 } },
    risk: { handler: "risk_score.risk_score_policy", factory_params: { threshold: 60 } },
    secrets: { handler: "pii.mask" },
  };
  const { api, call, open, shell } = await site(t, { replies, policies });
  const add = (name, handler, factory_params, mode) =>
    api("POST /v1/policies", { name, handler, factory_params, mode });
  await add("call_limit", "safety.max_tool_calls_per_session", { limit: 4 }, "shadow");
  await add("review_edits", "safety.ask_on_os_tools", { kinds: ["write"] });
  await add("routing", "routing.by_complexity", { simple_model: "main/small" });

  let session;
  for (const [user, agent, name, steps] of [
    ["docs", "pi", "Proofread the changelog", 1],
    ["payments", "codex", "Add refunds to the ledger", 3],
    ["platform", "claude-code", "Fix the flaky deploy test", 6],
  ]) {
    const { token } = await api("POST /v1/keys", { user, role: "agent", name: "build machine" });
    session = await api("POST /v1/sessions", { agent, name, workspace: `/srv/${user}` }, token);
    const content =
      steps > 1 ? `${name}. Debug the cause, then refactor and implement a fix across the codebase.` : "What is in it?";
    for (const command of commands.slice(0, steps)) {
      await api(
        "POST /v1/chat/completions",
        { model: "large", max_tokens: 1000, messages: [{ role: "user", content }] },
        session.token,
      );
      await shell(session.id, command);
    }
  }
  await call(session.id, "Edit", {
    file_path: "deploy/wait.sh",
    old_string: "start_server\nsleep 2\nrun_checks\n",
    new_string: "start_server\nuntil is_ready; do sleep 0.1; done\nrun_checks\n",
  });

  const page = await open("/settings/policies");
  await page.locator("input[type=file]").setInputFiles(repository("examples/quickstart/protected_files.wasm"));
  await page.getByLabel("Names (required)").fill("wait.sh");
  await press(page, "Backtest");
  await sees(page, "1 would change");
  await look(page, "module");
  await press(page, "Load and enforce");
  await sees(page, "in force");
  await call(session.id, "Write", { file_path: "deploy/wait.sh", content: "exit 0" });

  const ready = { approvals: ".action span", policies: "button.link" };
  for (const [name, path] of Object.entries(PAGES)) {
    await visit(page, path, ready[name]);
    await look(page, name);
  }
  await visit(page, `/sessions/${session.id}`, ".gauge");
  await page.locator("summary").nth(2).click();
  await look(page, "session");
  for (const [name, path, opener] of [
    ["policy-form", PAGES.policies, "Add policy"],
    ["key-form", PAGES.keys, "Issue key"],
    ["provider-form", PAGES.agents, "Edit main"],
    ["loop-form", `${PAGES.agents}/claude-code`, "Edit goal"],
  ]) {
    await visit(page, path);
    await press(page, opener);
    await page.locator("dialog").waitFor();
    await look(page, name);
  }
  await page.keyboard.press("Escape");
  await page.locator("dialog").waitFor({ state: "detached" });
  await look(page, "agent");
});
