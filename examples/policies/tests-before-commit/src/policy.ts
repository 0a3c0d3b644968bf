import { context, definePolicy, deny, State } from "#checkrein";
import * as z from "zod";

import { changedPaths, gitSubcommand, startsWith } from "./commands.ts";

/** Whether there are untested edits, and the digest of the test run that began after the last one. */
const progress = new State("tree", "progress", z.object({ edited: z.boolean(), run: z.string().optional() }), {
  edited: false,
});

export const testsBeforeCommit = definePolicy({
  name: "example.tests_before_commit",
  description: `Denies \`git commit\` and \`git push\` until the tests have passed since the last edit.

An edit is a file tool's write, a redirection, or a usual command such as \`sed -i\`, \`mv\` or \`git apply\`, by the
session or any of its sub-agents. What a script or a formatter writes is not seen. A run has passed if its output
matches \`passed\` and not \`failed\`. This catches an agent that forgets, and not one that fakes the output.`,
  phases: ["tool_call", "tool_result"],
  always: true,
  objectsOnly: true,
  params: {
    test_commands: z
      .array(z.string().min(1))
      .min(1)
      .default(["npm test", "cargo test", "pytest", "go test", "node --test"])
      .describe("The first words of each command that runs the tests."),
    passed: z
      .string()
      .default(String.raw`\b[1-9]\d* (passed|passing)\b|^ok\s|^[#ℹ] pass [1-9]`)
      .describe("A regular expression that a line of a good run matches."),
    failed: z
      .string()
      .default(String.raw`\b[1-9]\d* (failed|failing|errors?)\b|^(FAIL|error\b)|^[#ℹ] fail [1-9]`)
      .describe("A regular expression that no line of a good run matches."),
    ignore: z.array(z.string().min(1)).default([".md", ".log"]).describe("Endings of the files that need no tests."),
  },

  check({ passed, failed }) {
    for (const pattern of [passed, failed]) {
      if (lines(pattern).test("")) throw new Error(`\`${pattern}\` matches empty output. Make it stricter.`);
    }
  },

  evaluate({ test_commands, passed, failed, ignore }, event) {
    let { edited, run } = progress.get();
    if (event.phase === "tool_result") {
      if (run === undefined || run !== event.call?.digest) return;
      const output = event.texts.join("\n");
      return progress.set({ edited: !lines(passed).test(output) || lines(failed).test(output) });
    }

    const { call } = event;
    const matters = (path: string | undefined) =>
      path === undefined || (inWorkspace(path) && !ignore.some((ending) => path.endsWith(ending)));
    if (call.kind === "write" && (call.paths.length === 0 || call.paths.some(matters))) {
      [edited, run] = [true, undefined];
    }
    for (const command of call.commands) {
      const subcommand = gitSubcommand(command);
      if (edited && (subcommand === "commit" || subcommand === "push")) {
        return deny(
          `The tests have not passed since the last edit. Run them (${test_commands.join(", ")}) ` +
            `in a call of their own, fix what fails, and then ${subcommand}.`,
        );
      }
      if (changedPaths(command).some(matters)) [edited, run] = [true, undefined];
      if (edited && test_commands.some((line) => startsWith(command, line))) run = call.digest;
    }
    progress.set({ edited, run });
  },
});

function lines(pattern: string): RegExp {
  return new RegExp(pattern, "m");
}

function inWorkspace(path: string): boolean {
  const workspace = context.workspace();
  return workspace === undefined || `${path}/`.startsWith(workspace.replace(/\/?$/, "/"));
}
