import assert from "node:assert/strict";
import { test } from "node:test";

import * as z from "zod";

import { allow, ask, catalog, context, deny, effects, http, llm, log, OutsideError, State, usd } from "../src/index.ts";
import { seen, sessionOf } from "./probe.ts";

const count = new State("session", "count", z.int(), 0);

test("writes and labels land with every verdict but an ASK that is refused, and never with a failure", () => {
  const session = sessionOf(({ texts: [text] }) => {
    count.set(count.get() + 1);
    effects.setLabel("count", String(count.get()));
    if (text === "throw") throw new Error("broken");
    return text === "ask" ? ask("Sure?") : deny("No.");
  });
  const committed = () => [session.get(count), session.labels.count];
  session.request("ask");
  assert.deepEqual(committed(), [0, undefined]);
  assert.equal(session.request("ask", { approve: true }).decision, "ask");
  assert.deepEqual(committed(), [1, "1"]);
  session.request("deny");
  assert.throws(() => session.request("throw"), /broken/);
  assert.deepEqual(committed(), [2, "2"]);
});

test("a scope says who shares a value", () => {
  const states = (["session", "user", "server"] as const).map((scope) => new State(scope, "n", z.int(), 0));
  const session = sessionOf(() => states[2]?.clear());
  for (const state of states) session.set(state, 1);
  const values = () => states.map((state) => session.get(state));
  session.session = "other";
  assert.deepEqual(values(), [0, 1, 1]);
  session.user = "other";
  assert.deepEqual(values(), [0, 0, 1]);
  session.request("clear");
  assert.deepEqual(values(), [0, 0, 0]);
});

test("state is compact JSON that must fit its schema", () => {
  const state = new State("session", "k", z.object({ a: z.array(z.number()) }), { a: [] });
  assert.equal(state.encode({ a: [1, 2] }), '{"a":[1,2]}');
  state.decode().a.push(1);
  assert.deepEqual(state.decode(), { a: [] });
  assert.throws(() => state.encode({ a: [NaN] }), /`k` does not fit its schema \(a\.0: /);
  assert.throws(() => state.decode("3"), /convert it in migrate/);
  assert.throws(() => new State("session", "é".repeat(129), z.int(), 0), /256 bytes/);
});

test("a policy sees its surroundings", () => {
  const read = () => [
    context.now(),
    context.labels().get("tier"),
    context.path("../x"),
    context.spent("tree").cost,
    context.spent({ userSince: 0 }).inputTokens,
    context.spent("session").cost,
    catalog.price("m", 10, 1),
    catalog.contextWindow("m"),
    catalog.price("other", 1, 1),
  ];
  const given = {
    now: 7,
    labels: { tier: "free" },
    spent: { tree: { cost: usd(2) }, user: { inputTokens: 5 } },
    models: { m: { contextWindow: 100, price: { input: 2n, output: 3n } } },
  };
  assert.deepEqual(
    seen(read, (session) => session.request("hi"), given),
    [7, "free", "/x", usd(2), 5, 0n, 23n, 100, undefined],
  );
});

test("recent calls come oldest first, with whether they were allowed", () => {
  const session = sessionOf(({ call }) => {
    log.debug(
      context
        .recentCalls(2)
        .map((past) => `${past.call.scripts[0]}:${past.allowed}`)
        .join(),
    );
    if (call?.scripts[0] === "b") return deny("No.");
  });
  for (const line of ["a", "b", "c"]) session.shell(line);
  assert.deepEqual(session.shell("d").log, ["b:false,c:true"]);
});

test("phases and flags decide what a policy is shown, and what its answer counts as", () => {
  assert.equal(sessionOf(allow).event({ type: "llm_response", data: { model: "m" } }).decision, "abstain");
  assert.equal(sessionOf(allow, {}, { objectsOnly: true }).request("hi").decision, "abstain");
  assert.equal(sessionOf(allow, { isAllowed: true }).request("hi").decision, "abstain");
  assert.equal(sessionOf(allow, { isAllowed: true }, { always: true }).request("hi").decision, "allow");
});

test("effects are recorded in order", () => {
  const session = sessionOf(() => {
    effects.capSpend("tree", usd(1));
    effects.setModel("small");
  });
  const outcome = session.event({ type: "llm_request", data: { model: "m" } });
  assert.deepEqual(outcome.effects, [
    ["capSpend", "tree", usd(1)],
    ["setModel", "small"],
  ]);
});

test("an effect that the host would refuse fails the test, even if the policy catches it", () => {
  const catching = sessionOf(() => {
    try {
      effects.permit();
    } catch {
      return allow();
    }
  });
  assert.throws(() => catching.request("hi"), /permit cannot be used on a `request` event/);
  assert.throws(() => sessionOf(() => effects.mask("x", "WORD")).request("x"), /masks: true/);
  assert.throws(() => sessionOf(() => effects.mask("x", "word"), {}, { masks: true }).request("x"), /capital letters/);
  assert.throws(() => sessionOf(() => effects.capSpend("tree", -1n)).request("x"), /negative/);
});

test("the model's replies are used in order, and checked against the schema", () => {
  const session = sessionOf(() => deny(String(llm.completeJson("Rate.", "hi", z.object({ risk: z.int() })).risk)), {
    llm: ['```json\n{"risk": 2}\n```', '{"risk": "high"}', "Sure!", new Error("overloaded")],
  });
  const { reason, outside } = session.request("hi");
  assert.equal(reason, "2");
  assert.match(Object(outside[0]).schema, /"risk"/);
  for (const message of [/risk: /, /answered `Sure!`/, /overloaded/]) {
    assert.throws(() => session.request("hi"), { name: "OutsideError", message });
  }
  assert.throws(() => session.request("hi"), /No reply is left/);
});

test("a request gets the reply that has its URL", () => {
  const url = "https://review.example.com/judge";
  const session = sessionOf(
    () => deny(JSON.stringify([http.hasEndpoint("other"), http.post("review", "/judge", { a: 1 })])),
    {
      endpoints: { review: "https://review.example.com" },
      http: [
        { url: "https://example.com" },
        { url, status: 201, headers: { ETag: "x" }, body: "ok" },
        { url, error: "timed out" },
      ],
    },
  );
  const { reason = "", outside } = session.request("hi");
  assert.deepEqual(JSON.parse(reason), [false, { status: 201, headers: [["etag", "x"]], body: "ok" }]);
  assert.deepEqual(outside, [{ to: "http", url, method: "POST", headers: {}, body: '{"a":1}' }]);
  assert.throws(() => session.request("hi"), OutsideError);
  assert.throws(() => session.request("hi"), /No reply is left for https:/);
});
