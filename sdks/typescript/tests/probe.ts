import { type Definition, definePolicy, type Event, type Phase } from "../src/index.ts";
import { type Surroundings, TestSession } from "../src/testing/index.ts";

type Flags = Pick<Definition<Record<never, never>, Phase>, "always" | "masks" | "objectsOnly">;
type Answer = ReturnType<Definition<Record<never, never>, Phase>["evaluate"]>;

/** A session whose policy is this function. It is not shown `llm_response`. */
export function sessionOf(evaluate: (event: Event) => Answer, given: Partial<Surroundings> = {}, flags: Flags = {}) {
  const policy = definePolicy({
    name: "test.probe",
    description: "Tests.",
    phases: [
      "request",
      "response",
      "tool_call",
      "tool_result",
      "llm_request",
      "network",
      "turn_end",
      "file_change",
      "http_request",
      "tool_definitions",
    ],
    ...flags,
    evaluate: (_params, event) => evaluate(event),
  });
  return new TestSession(policy, {}, given);
}

/** What a policy reads during the last event that `send` gives it. */
export function seen<T>(
  read: (event: Event) => T,
  send: (session: ReturnType<typeof sessionOf>) => unknown,
  given?: Partial<Surroundings>,
): T | undefined {
  let value: T | undefined;
  send(sessionOf((event) => void (value = read(event)), given));
  return value;
}
