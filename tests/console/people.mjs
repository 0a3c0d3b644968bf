// An OpenID provider, and a browser for each of its accounts, for the tests in Rust. It prints the provider's issuer.
// Then each line of input is an action with its arguments, and is answered with one line.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

import { launch, press } from "./browser.mjs";

// The provider's notices would be taken for answers.
console.info = console.warn = () => {};
const { Provider } = createRequire(import.meta.url)("oidc-provider");

const [groups, pages, browser] = [JSON.parse(process.argv[2]), new Map(), await launch()];
const listener = createServer().listen(0, "127.0.0.1");
await once(listener, "listening");
const issuer = `http://127.0.0.1:${listener.address().port}`;
let baseURL;

const shown = (page) => page.locator("body").innerText();

async function visit(user, path) {
  const page = pages.get(user);
  await page.goto(path);
  await page.locator("main h1").waitFor();
  return page;
}

const actions = {
  register(url, client_secret) {
    baseURL = url;
    const provider = new Provider(issuer, {
      clients: [{ client_id: "checkrein", client_secret, redirect_uris: [`${url}/signed-in`] }],
      claims: { email: ["email", "email_verified"], groups: ["groups"] },
      pkce: { required: () => true },
      findAccount: (_, sub) => ({
        accountId: sub,
        claims: () => ({ sub, email: sub, email_verified: true, groups: groups[sub] }),
      }),
    });
    listener.on("request", provider.callback());
  },

  /** Signs in from a new browser, which begins at `path`. */
  async signIn(user, path) {
    await pages.get(user)?.context().close();
    const page = await (await browser.newContext({ baseURL })).newPage();
    page.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? 120_000));
    pages.set(user, page);
    await page.goto(path);
    await press(page, "Sign in with 127.0.0.1");
    await page.locator("[name=login]").fill(user);
    await page.locator("[name=password]").fill("any");
    await press(page, "Sign-in");
    await press(page, "Continue");
    await page.locator("aside + main h1, .sign-in [role=alert]:not(:empty)").first().waitFor();
    return shown(page);
  },

  read: async (user, path) => shown(await visit(user, path)),

  async enterCode(user, code) {
    const page = pages.get(user);
    await page.getByLabel("Code").fill(code);
    await press(page, "Log in");
    await page.getByText("Your terminal is logged in").waitFor();
  },

  async approve(user, reason) {
    const page = pages.get(user);
    await page.getByLabel("Reason").fill(reason);
    await press(page, "Approve");
    await page.getByText("Approved.").waitFor();
  },

  async remove(user, other) {
    const page = await visit(user, "/settings/users");
    await press(page, `Remove ${other}`);
    await press(page.getByRole("dialog"), "Remove");
    await page.getByRole("button", { name: `Add again ${other}` }).waitFor();
  },

  async downloadReport(user, since) {
    const page = await visit(user, `/reports?from=${since}`);
    const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download CSV")]);
    return readFileSync(await download.path(), "utf8");
  },
};

console.log(issuer);
for await (const line of createInterface(process.stdin)) {
  const [action, args] = JSON.parse(line);
  try {
    console.log(JSON.stringify({ text: await actions[action](...args) }));
  } catch (error) {
    const page = pages.get(args[0]);
    console.log(JSON.stringify({ error: `${error.stack}\n${page && (await shown(page))}` }));
  }
}
await browser.close();
listener.close();
