// The seam between the SDK and what runs a policy: the component's imports, or the test kit.

import type { Catalog, Context } from "./context.ts";
import type { Effects } from "./effects.ts";
import type { Http } from "./outside.ts";
import type { Scope } from "./state.ts";

/** What a policy can reach. */
export interface Host {
  readonly context: Context;
  readonly catalog: Catalog;
  readonly effects: Effects;
  readonly http: Http;
  readonly state: {
    get(scope: Scope, key: string): string | undefined;
    set(scope: Scope, key: string, json: string): void;
    delete(scope: Scope, key: string): void;
  };
  complete(system: string, user: string, schema: string | undefined): string;
}

let current: Host | undefined;

/** The host of the evaluation that is under way. */
export function host(): Host {
  if (current) return current;
  throw new Error("No event is being judged. Use context, state, effects, llm and http only inside evaluate.");
}

/** Runs one evaluation against a host. */
export function withHost<T>(given: Host, evaluate: () => T): T {
  current = given;
  try {
    return evaluate();
  } finally {
    current = undefined;
  }
}
