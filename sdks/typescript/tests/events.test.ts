import assert from "node:assert/strict";
import { test } from "node:test";

import {
  askAboutUnknowns,
  asksForRights,
  commandLine,
  type Event,
  Options,
  preview,
  programName,
} from "../src/index.ts";
import { normalise } from "../src/testing/paths.ts";
import { seen, sessionOf } from "./probe.ts";

const callOf = (line: string) =>
  seen(
    (event) => event.call,
    (session) => session.shell(line),
  ) ?? assert.fail();
const words = (line: string) => line.split(" ").map((text) => ({ text, known: true, glob: false }));

test("a shell call comes as the host parses it", () => {
  const call = callOf("cd src && A=1 sudo /usr/bin/git add *.ts > ../out");
  const git = call.commands.at(-1) ?? assert.fail();
  assert.deepEqual([call.kind, call.providerSide, call.digest.length], ["shell", false, 64]);
  assert.deepEqual([programName(git), commandLine(git), git.wrappers], ["git", "/usr/bin/git add *.ts", ["sudo"]]);
  assert.deepEqual([git.args[1]?.glob, git.assignments[0]?.[0], git.writes[0]?.text], [true, "A", "/work/out"]);
  assert.equal(git.path("a.ts"), "/work/src/a.ts");
});

test("a relative path is not known in a folder that is not", () => {
  const command = callOf('cd "$X" && ls').commands.at(-1);
  assert.deepEqual([command?.path("a"), command?.path("/a/../b")], [undefined, "/b"]);
});

test("dots are resolved as text", () => {
  for (const [text, expected] of [
    ["a/./b/", "/w/a/b"],
    ["../../etc//x", "/etc/x"],
    ["~/a/..", "~"],
    ["~/../x", "~/../x"],
    ["/", "/"],
    ["", "/w"],
  ] as const) {
    assert.equal(normalise(text, "/w"), expected);
  }
});

test("a guard asks only about what cannot be known", () => {
  assert.equal(askAboutUnknowns(callOf("$CMD"))?.decision, "ask");
  assert.equal(askAboutUnknowns(callOf("ls")), undefined);
});

test("a question that leaves something out says so", () => {
  const calls = ["$A", "$A; $B"].map(callOf);
  assert.deepEqual(
    calls.map((call) => JSON.stringify(askAboutUnknowns(call)).includes(", and 1 more")),
    [false, true],
  );
});

test("a call asks for rights only with an argument that holds some", () => {
  const call = callOf("ls");
  const given = [
    { read_roots: ["/a"] },
    { sandbox_permissions: "require_escalated" },
    { beyond_sandbox: true },
    { read_roots: [] },
    { network_access: false },
  ];
  assert.deepEqual(
    given.map((args) => asksForRights({ ...call, arguments: args })),
    [true, true, true, false, false],
  );
});

test("only a prompt from outside the sandbox is the user's", () => {
  const flags = (event: Event) => [event.isUserPrompt, event.isSystemPrompt];
  const system = { type: "request", data: { user_content: "hi", system: true } } as const;
  assert.deepEqual(
    seen(flags, (session) => session.request("hi")),
    [true, false],
  );
  assert.deepEqual(
    seen(flags, (session) => session.event({ type: "request", data: "hi", origin: "agent" })),
    [false, false],
  );
  assert.deepEqual(
    seen(flags, (session) => session.event(system)),
    [false, true],
  );
});

test("each phase has its own parts", () => {
  const destination = { host: "example.com", port: 443 };
  const final = { type: "response", data: "Done.", context: { turn_final: true } } as const;
  assert.deepEqual(
    seen(
      (event) => event.destination,
      (session) => session.event({ type: "network", data: destination }),
    ),
    destination,
  );
  const request = { ...destination, method: "POST", path: "/a", refs: [{ name: "refs/heads/a", change: "force" }] };
  assert.deepEqual(
    seen(
      (event) => event.phase === "http_request" && [event.destination, event.data.refs?.[0]?.change],
      (session) => session.event({ type: "http_request", data: request }),
    ),
    [destination, "force"],
  );
  assert.equal(
    seen(
      (event) => event.phase === "tool_definitions" && event.data.tools[0]?.name,
      (session) => session.event({ type: "tool_definitions", data: { tools: [{ name: "find" }] } }),
    ),
    "find",
  );
  assert.equal(
    seen(
      (event) => event.turnFinal,
      (session) => session.event(final),
    ),
    true,
  );
  assert.deepEqual(
    seen(
      (event) => [event.texts, event.call?.paths],
      (session) => session.toolResult("Read", { file_path: "a" }, "text"),
    ),
    [["text"], ["/work/a"]],
  );
});

test("a changed file has its facts and its texts", () => {
  const changes = [{ path: "/work/b", kind: "renamed", from: "/work/a", after: "text" }];
  assert.deepEqual(
    seen(
      (event) => event.changes.map((file) => [file.kind, file.from, file.before(), file.after()]),
      (session) => session.event({ type: "file_change", data: { changes } }),
    ),
    [["renamed", "/work/a", undefined, "text"]],
  );
});

test("a bad event and a missing program each say what is wrong", (t) => {
  const session = sessionOf(() => {});
  assert.throws(() => session.event({ type: "network", data: 3 }), /policy event` failed \(2\): .*data/);
  t.mock.property(process, "env", { CHECKREIN: "/no/such/checkrein" });
  assert.throws(() => session.shell("ls"), /set CHECKREIN/);
});

test("options may be bundled, attached or apart", () => {
  const split = new Options(words("a -vXGET --method=PUT b --method POST - -- -f"), { valued: ["-X", "--method"] });
  assert.deepEqual(split.values("-X", "--method"), words("GET PUT POST"));
  assert.deepEqual([split.has("-v"), split.has("-f"), split.operands], [true, false, words("a b - -f")]);
});

test("leading options end at the subcommand", () => {
  assert.deepEqual(new Options(words("-C dir push -f"), { valued: ["-C"], leading: true }).operands, words("push -f"));
});

test("a preview cuts between characters", () => {
  assert.deepEqual([preview("😀😀😀", 2), preview("😀😀", 2), preview("abc", 2)], ["😀😀…", "😀😀", "ab…"]);
});
