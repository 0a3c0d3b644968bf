import assert from "node:assert/strict";
import { test } from "node:test";

import * as z from "zod";

import { reporting } from "../src/component/failure.ts";
import { allow, context, definePolicy, deny, dollars, formatUsd, usd, type Verdict } from "../src/index.ts";
import { logTo } from "../src/log.ts";
import { TestSession } from "../src/testing/index.ts";

const base = { name: "test.policy", description: "Tests.", phases: ["request"], evaluate() {} } as const;

const budget = definePolicy({
  ...base,
  params: { cap: dollars, tries: z.int().min(1).max(9).default(3).describe("How often.") },
  check({ cap }) {
    if (cap > usd(100)) throw new Error("too much");
  },
  evaluate: ({ cap, tries }) => deny(`${formatUsd(cap)} ${tries}`),
});

test("parameters yield a schema with defaults, descriptions and ranges", () => {
  const { $schema: _, ...schema } = budget.schema;
  assert.deepEqual(schema, {
    type: "object",
    description: "Tests.",
    properties: {
      cap: { type: "number", exclusiveMinimum: 0 },
      tries: { type: "integer", minimum: 1, maximum: 9, default: 3, description: "How often." },
    },
    required: ["cap"],
    additionalProperties: false,
  });
});

test("a policy gets its parameters parsed, with their defaults", () => {
  assert.equal(new TestSession(budget, { cap: 0.1 }).request("hi").reason, "$0.10 3");
});

test("bad parameters and a failed check are refused at load", () => {
  assert.throws(() => new TestSession(budget, { cap: 1, tries: 0 }), /not valid \(tries: /);
  // @ts-expect-error -- the type refuses the key too
  assert.throws(() => new TestSession(budget, { cap: 1, tires: 2 }), /tires/);
  assert.throws(() => new TestSession(budget, { cap: 101 }), /too much/);
});

test("a nested object must say what becomes of unknown keys", () => {
  assert.throws(() => definePolicy({ ...base, params: { a: z.array(z.object({ b: z.int() })) } }), /z\.strictObject/);
  const strict = definePolicy({ ...base, params: { a: z.strictObject({ b: z.int() }) } });
  assert.equal(Object(strict.schema.properties?.a).additionalProperties, false);
});

test("returning nothing abstains, and anything else that is no verdict is an error", () => {
  const answering = (answer: unknown) =>
    new TestSession(definePolicy({ ...base, evaluate: () => answer as Verdict })).request("hi");
  assert.equal(answering(undefined).decision, "abstain");
  assert.equal(answering(allow()).decision, "allow");
  for (const answer of [null, false, "deny", allow, { decision: "DENY" }]) {
    assert.throws(() => answering(answer), /is no verdict/);
  }
  assert.throws(() => answering({ decision: "deny" }), /no reason/);
  assert.throws(() => answering(Promise.resolve(allow())), /Remove `async`/);
});

test("an async check is refused, since its failure would be lost", () => {
  assert.throws(() => new TestSession(definePolicy({ ...base, async check() {} })), /check returned a promise/);
});

test("migrate converts a value or keeps it, and cannot reach the host", () => {
  const session = new TestSession(
    definePolicy({
      ...base,
      migrate(_params, { fromVersion, key, value }) {
        if (key === "time") return context.now();
        if (fromVersion.startsWith("1.")) return { total: value };
      },
    }),
  );
  assert.deepEqual(session.migrate({ fromVersion: "1.2.0", key: "calls", value: 4 }), { total: 4 });
  assert.equal(session.migrate({ fromVersion: "3.0.0", key: "calls", value: 4 }), undefined);
  assert.throws(() => session.migrate({ fromVersion: "1.2.0", key: "time", value: 4 }), /only inside evaluate/);
});

test("an export logs the whole traceback, and fails with one line", () => {
  const logged: string[] = [];
  logTo((message) => logged.push(message));
  const failing = reporting(function culprit() {
    throw new RangeError("one\n  two", { cause: new Error("the root") });
  });
  assert.throws(failing, { payload: "RangeError: one two" });
  assert.match(logged.join(), /culprit[^]*Caused by: Error: the root/);
});

test("dollars are read and shown exactly", () => {
  const shown = [5, 0.1, 0.62505, 1e-9, 0, -1.5].map((amount) => formatUsd(usd(amount)));
  assert.deepEqual(shown, ["$5.00", "$0.10", "$0.62505", "$0.000000001", "$0.00", "-$1.50"]);
});
