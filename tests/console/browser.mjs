// Chromium, and the steps that all tests take in it.

import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";

// Only `require` looks in NODE_PATH.
const { chromium } = createRequire(import.meta.url)("playwright-core");

/** Every name but loopback's fails to resolve, so the browser can reach nothing else. */
export const launch = () =>
  chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });

export const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();
