import assert from "node:assert/strict";
import { test } from "node:test";

import { TestSession } from "#checkrein/testing";

import { rateLimit } from "./policy.ts";

test("a call over the limit is denied until the window has passed", () => {
  const session = new TestSession(rateLimit, { limit: 2 });
  assert.equal(session.shell("ls").decision, "abstain");
  assert.equal(session.shell("ls").decision, "abstain");
  assert.equal(session.shell("ls").reason, "At most 2 tool calls in 60 s. Wait, then try again.");

  session.now += 60_000;
  assert.equal(session.shell("ls").decision, "abstain");
});
