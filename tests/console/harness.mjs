// A real server in a temporary home, and Chromium in front of it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";

import { launch } from "./browser.mjs";

export { press } from "./browser.mjs";

export const ADMIN = "admin-token-of-the-tests";
export const repository = (path) => join(import.meta.dirname, "../..", path);

const browser = await launch();
after(() => browser.close());

const price = (input, output) => ({
  cost_input_per_mtok: input,
  cost_output_per_mtok: output,
  context_window: 200_000,
  max_output_tokens: 8000,
});

/** Starts a server whose model plays `replies`. All of it ends with the test. */
export async function site(t, { replies = [{}], ...config } = {}) {
  const home = mkdtempSync(join(tmpdir(), "console-"));
  const [work, children] = [join(home, "work"), []];
  mkdirSync(work);
  const overrides = { "main/large": price(3, 15), "main/small": price(0.4, 2) };
  const llm = {
    providers: [{ id: "main", kind: "script", script: "replies.json" }],
    default_model: "main/large",
    model_catalog: { overrides },
  };
  writeFileSync(join(home, "c.yaml"), JSON.stringify({ llm, preset: "none", ...config }));
  writeFileSync(join(home, "replies.json"), JSON.stringify({ replies }));

  const checkrein = (args, variables) => {
    const { PATH, XDG_CACHE_HOME } = process.env;
    const engines = { DOCKER_HOST: `unix://${home}/none`, CONTAINER_HOST: `unix://${home}/none` };
    const env = { PATH, XDG_CACHE_HOME, HOME: home, ...engines, ...variables };
    children.push(spawn(process.env.CHECKREIN, args, { cwd: work, env, stdio: ["ignore", "pipe", "pipe"] }));
    return children.at(-1);
  };
  t.after(() => {
    children.forEach((child) => child.kill("SIGKILL"));
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  });
  const server = checkrein(["serve", "-c", "../c.yaml", "--listen", "0"], { CHECKREIN_ADMIN_TOKEN: ADMIN });
  const url = await new Promise((resolve, reject) => {
    let said = "";
    createInterface(server.stderr).on("line", (line) =>
      line.includes("Listening on") ? resolve(/http\S+/.exec(line)[0]) : (said += line),
    );
    server.on("close", () => reject(new Error(said)));
  });

  const api = async (route, body, key = ADMIN) => {
    const [method, path] = route.split(" ");
    const response = await fetch(url + path, {
      method,
      headers: { authorization: `Bearer ${key}` },
      ...(body && { body: JSON.stringify(body) }),
    });
    const answer = await response.json();
    assert.equal(response.status, 200, JSON.stringify(answer));
    return answer;
  };
  const call = (session, name, given) =>
    api(`POST /v1/sessions/${session}/evaluate`, { event: { type: "tool_call", data: { name, arguments: given } } });

  return {
    url,
    home,
    work,
    server,
    api,
    key: async (user, role) => (await api("POST /v1/keys", { user, role })).token,
    session: (body) => api("POST /v1/sessions", body),
    chat: (key, model = "large") =>
      api(
        "POST /v1/chat/completions",
        { model, max_tokens: 100, messages: [{ role: "user", content: "Hello." }] },
        key,
      ),
    call,
    shell: (session, command) => call(session, "Bash", { command }),

    /** Runs the built-in agent under the server, and gives its last line. */
    async run(...args) {
      const agent = checkrein(["run", "--server", url, "--agent", "builtin", "--write", "--json", ...args], {
        CHECKREIN_TOKEN: ADMIN,
      });
      let [out, said] = ["", ""];
      agent.stdout.on("data", (data) => (out += data));
      agent.stderr.on("data", (data) => (said += data));
      await once(agent, "close");
      assert.ok(out, said);
      return JSON.parse(out.trim().split("\n").at(-1));
    },

    /** Opens a page, signed in unless `key` is null. A script error or a breach of the content policy fails the test. */
    async open(path, { key = ADMIN, ...options } = {}) {
      const context = await browser.newContext({ baseURL: url, viewport: { width: 1280, height: 800 }, ...options });
      const [page, faults] = [await context.newPage(), []];
      page.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? 120_000));
      page.on("pageerror", (error) => faults.push(error.stack));
      page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
      page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
      t.after(() => context.close().then(() => assert.deepEqual(faults, [])));
      await page.goto(path);
      if (key) {
        await page.getByLabel("Key").fill(key);
        await page.keyboard.press("Enter");
        await page.locator("aside + main h1").waitFor();
      }
      return page;
    },
  };
}

export const sees = (scope, text) => scope.getByText(text).first().waitFor();

export const gone = (scope, text) => scope.getByText(text).first().waitFor({ state: "hidden" });
export const go = (page, name) => page.locator("nav").getByRole("link", { name }).click();

/** The error beside a field, once there is one. */
export const errorOf = (scope, label) =>
  scope.getByLabel(label, { exact: true }).locator("..").locator(".error:not(:empty)").innerText();
