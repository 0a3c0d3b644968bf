import type * as z from "zod";

import type { Call } from "../call.ts";
import type { Event } from "../event.ts";
import { type Host, withHost } from "../host.ts";
import type { Json, JsonObject } from "../json.ts";
import { logTo } from "../log.ts";
import type { Configured, Policy, StoredValue } from "../policy.ts";
import type { Scope, State } from "../state.ts";
import { abstain, type Verdict } from "../verdict.ts";
import { type Effect, recordedEffects } from "./effects.ts";
import { type EventInput, readEvent } from "./event.ts";
import { cannedOutside, type OutsideCall } from "./outside.ts";
import { catalogOf, contextOf, Surroundings } from "./surroundings.ts";

/** What a policy made of one event. */
export interface Outcome {
  /** The verdict before any approval. */
  readonly decision: Verdict["decision"];
  readonly reason?: string;
  /** The effects that it asked for, in order. */
  readonly effects: Effect[];
  /** Its calls to `llm` and `http`. */
  readonly outside: OutsideCall[];
  readonly log: string[];
}

export interface StepOptions {
  /** The answer to an ASK. The default is to refuse. */
  readonly approve?: boolean;
  /** What `event.restored` holds. */
  readonly restored?: Event["restored"];
}

/**
 * One policy in a session of its own. State, labels and recent calls carry over from event to
 * event. Where the host would deny for a failure, the error is thrown to the test.
 */
export class TestSession<Input> extends Surroundings {
  readonly #policy: Policy<Input>;
  readonly #configured: Configured;
  readonly #calls = new Map<string, { call: Call; allowed: boolean }[]>();
  #stored = new Map<string, string>();

  /** Throws if the parameters are refused. */
  constructor(policy: Policy<Input>, params?: NoInfer<Input>, surroundings: Partial<Surroundings> = {}) {
    super();
    Object.assign(this, surroundings);
    this.#policy = policy;
    this.#configured = policy.configure(params ?? ({} as Input));
  }

  /** Judges a call of the shell tool. */
  shell(command: string, options?: StepOptions): Outcome {
    return this.tool("Bash", { command }, options);
  }

  /** Judges a call of any tool. */
  tool(name: string, args: JsonObject, options?: StepOptions): Outcome {
    return this.event({ type: "tool_call", data: { name, arguments: args } }, options);
  }

  /** Judges the result of a call of the shell tool. */
  shellResult(command: string, result: Json, options?: StepOptions): Outcome {
    return this.toolResult("Bash", { command }, result, options);
  }

  /** Judges the result of a call of any tool. */
  toolResult(name: string, args: JsonObject, result: Json, options?: StepOptions): Outcome {
    return this.event({ type: "tool_result", data: { result }, request_data: { name, arguments: args } }, options);
  }

  /** Judges a prompt from the user. */
  request(text: string, options?: StepOptions): Outcome {
    return this.event({ type: "request", data: text, origin: "user" }, options);
  }

  /** Judges any event. The policy abstains from one that the host would not show it. */
  event(input: EventInput, { approve = false, restored = [] }: StepOptions = {}): Outcome {
    const event = readEvent(input, this.workspace, restored);
    const calls = this.#calls.get(this.session) ?? [];
    const stored = new Map(this.#stored);
    const outcome = this.#judge(event, stored, calls);
    const refused = outcome.decision === "ask" && !approve;
    if (!refused) {
      this.#stored = stored;
      for (const effect of outcome.effects) {
        if (effect[0] === "setLabel") this.labels = { ...this.labels, [effect[1]]: effect[2] };
      }
    }
    if (event.phase === "tool_call") {
      this.#calls.set(this.session, [...calls, { call: event.call, allowed: !refused && outcome.decision !== "deny" }]);
    }
    return outcome;
  }

  /** The committed value of a piece of state. */
  get<Schema extends z.ZodType>(state: State<Schema>): z.output<Schema> {
    return state.decode(this.#stored.get(this.#slot(state.scope, state.key)));
  }

  /** Stores a value, as if an earlier event had. */
  set<Schema extends z.ZodType>(state: State<Schema>, value: z.output<Schema>): void {
    this.#stored.set(this.#slot(state.scope, state.key), state.encode(value));
  }

  /** What the policy's `migrate` makes of a value. */
  migrate(stored: StoredValue): Json | undefined {
    return this.#configured.migrate(stored);
  }

  /** Changing `session` or `user` shows another's values. Every session is of one tree. */
  #slot(scope: Scope, key: string): string {
    const team = this.teams[0] ?? this.user;
    const owner = { session: this.session, tree: "", user: this.user, team, server: "" }[scope];
    return JSON.stringify([scope, owner, key]);
  }

  #judge(event: Event, stored: Map<string, string>, calls: { call: Call; allowed: boolean }[]): Outcome {
    const { phases, always, masks = false, objectsOnly } = this.#policy;
    const record: Pick<Outcome, "effects" | "outside" | "log"> = { effects: [], outside: [], log: [] };
    if (!phases.includes(event.phase) || (this.isAllowed && !always)) return { ...abstain(), ...record };

    // A policy cannot catch a trap in the host, so catching one here must not hide it.
    let trapped: Error | undefined;
    const trap = (message: string): never => {
      throw (trapped ??= new Error(message));
    };
    const host: Host = {
      context: contextOf(this, event, calls),
      catalog: catalogOf(this),
      effects: recordedEffects(event.phase, masks, record.effects, trap),
      ...cannedOutside(this, record.outside, trap),
      state: {
        get: (scope, key) => stored.get(this.#slot(scope, key)),
        set: (scope, key, json) => void stored.set(this.#slot(scope, key), json),
        delete: (scope, key) => void stored.delete(this.#slot(scope, key)),
      },
    };
    logTo((message) => record.log.push(message));
    try {
      const verdict = withHost(host, () => this.#configured.evaluate(event));
      if (trapped) throw trapped;
      return { ...(objectsOnly && verdict.decision === "allow" ? abstain() : verdict), ...record };
    } finally {
      logTo(() => {});
    }
  }
}
