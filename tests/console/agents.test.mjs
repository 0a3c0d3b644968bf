// Each real agent, connected with the lines that the Keys page shows and nothing else.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { press, site } from "./harness.mjs";

const ANSWER = "The answer is 7f3a.";
const offline = (name) =>
  ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"].map((what) => [`${name}_DISABLE_${what}`, "1"]);

/** These only keep the agents from reaching beyond the server. */
const QUIET = {
  ...Object.fromEntries([...offline("KILO"), ...offline("OPENCODE")]),
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  COPILOT_AUTO_UPDATE: "false",
  COPILOT_OFFLINE: "true",
  KILO_TELEMETRY_LEVEL: "off",
  PI_OFFLINE: "1",
  npm_config_offline: "true",
  NO_PROXY: "127.0.0.1",
};

/** For each choice on the page: the agent that the server should recognise, its wire, and its command. */
const AGENTS = {
  "Claude Code": ["claude-code", null, "claude --print"],
  Codex: ["codex", null, "codex exec --skip-git-repo-check -c analytics.enabled=false -c features.plugins=false"],
  "Copilot CLI": ["copilot-cli", "OpenAI (Responses)", "copilot --prompt"],
  "Gemini CLI": ["gemini-cli", null, "gemini --skip-trust --model gemini-2.5-flash --prompt"],
  Kilo: ["kilo", "Another (Chat Completions)", "kilo run"],
  OpenCode: ["opencode", "OpenAI (Responses)", "opencode run"],
  pi: ["pi", "Anthropic (Messages)", "pi --print --model checkrein/large"],
};

test("each agent works with the Keys page's own lines", async (t) => {
  const { api, home, open, url } = await site(t, { replies: Array.from({ length: 40 }, () => ({ text: ANSWER })) });
  const page = await open("/settings/keys");
  await press(page, "Issue key");
  await page.getByLabel("User", { exact: true }).fill("ann");
  await press(page, "Issue");
  const shown = page.getByRole("dialog", { name: "ann's agent key" });

  for (const [choice, [agent, wire, command]] of Object.entries(AGENTS)) {
    await shown.getByLabel("Use it with").selectOption(choice);
    if (wire) await shown.getByLabel("The model's provider").selectOption(wire);
    const [own, script] = [mkdtempSync(join(home, "agent-")), []];
    const [helps, blocks] = await Promise.all(
      [".stack > .help", ".stack pre"].map((it) => shown.locator(it).allInnerTexts()),
    );
    for (const [index, block] of blocks.entries()) {
      const [lines, file] = [block.replaceAll(/(?<!_)MODEL/g, "large"), /~\/(\S+\.\w+)/.exec(helps[index])?.[1]];
      if (file) {
        mkdirSync(dirname(join(own, file)), { recursive: true });
        writeFileSync(join(own, file), lines);
      } else script.push(lines);
    }
    script.push(`${command} Hello. </dev/null`);
    // The proxy is the test's own server, which refuses to be one.
    const env = { PATH: process.env.PATH, HOME: own, HTTPS_PROXY: url, ...QUIET };
    const { stdout } = await promisify(execFile)("sh", ["-c", script.join("\n")], { cwd: own, env, timeout: 240_000 });
    assert.ok(stdout.includes(ANSWER), `${choice}: ${stdout}`);
    assert.equal((await api(`GET /v1/sessions?agent=${agent}`)).data[0]?.user, "ann", choice);
  }
});
