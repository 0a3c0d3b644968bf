import assert from "node:assert/strict";
import { test } from "node:test";

import { TestSession } from "#checkrein/testing";

import { testsBeforeCommit } from "./policy.ts";

for (const [command, decision] of [
  ["echo x > src/a.ts", "deny"],
  ["sed -i s/a/b/ src/a.ts", "deny"],
  ["perl -pi -e s/a/b/ src/a.ts", "deny"],
  ["cd src && rm a.ts", "deny"],
  ['rm "$file"', "deny"],
  ["git -C . apply fix.diff", "deny"],
  ["sed -n 1p src/a.ts", "abstain"],
  ["sed -i s/a/b/ README.md", "abstain"],
  ["echo x > /tmp/note", "abstain"],
  ["echo x > /workshop/a.ts", "abstain"],
  ["git add -A", "abstain"],
] as const) {
  test(`a commit after \`${command}\` gets ${decision}`, () => {
    const session = new TestSession(testsBeforeCommit);
    session.shell(command);
    assert.equal(session.shell("git commit -m x").decision, decision);
  });
}

for (const [command, output, decision] of [
  ["cargo test", "test result: ok. 3 passed; 0 failed", "abstain"],
  ["cargo test", "test result: FAILED. 2 passed; 1 failed", "deny"],
  ["cargo test nothing", "test result: ok. 0 passed; 0 failed", "deny"],
  ["pytest -q | tee run.log", "4 passed in 0.1s", "abstain"],
  ["pytest", "4 passed, 1 error in 0.1s", "deny"],
  ["go test ./...", "ok  \tapp\t0.1s", "abstain"],
  ["go test ./...", "ok  \tapp\t0.1s\nFAIL\tapp/db\t0.1s", "deny"],
  ["node --test", "# pass 2\n# fail 0", "abstain"],
  ["node --test", "ℹ pass 2\nℹ fail 1", "deny"],
  ["echo 4 passed", "4 passed", "deny"],
] as const) {
  test(`a push after \`${command}\` printed ${JSON.stringify(output)} gets ${decision}`, () => {
    const session = new TestSession(testsBeforeCommit);
    session.tool("Write", { file_path: "src/a.ts", content: "" });
    session.shell(command);
    session.shellResult(command, output);
    assert.equal(session.shell("git push").decision, decision);
  });
}

test("a pattern that any output would match is refused at load", () => {
  assert.throws(() => new TestSession(testsBeforeCommit, { passed: "ok|" }), /matches empty output/);
});
