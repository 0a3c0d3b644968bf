import type * as z from "zod";

import { host } from "./host.ts";
import { accepted } from "./json.ts";

/** Who shares a value: this session, its whole tree, every session of this user or of a team, or every session. */
export type Scope = "session" | "tree" | "user" | "team" | "server";

/**
 * One value that outlives the instance, stored by the host as compact JSON.
 *
 * Writes take effect when the decision commits. A write made beside an ASK therefore lands only if
 * a person approves, which is how a policy remembers an approval.
 */
export class State<Schema extends z.ZodType> {
  readonly scope: Scope;
  readonly key: string;
  readonly #schema: Schema;
  readonly #initial: string;

  /** A key has at most 256 bytes. `initial` is the value until one is stored. */
  constructor(scope: Scope, key: string, schema: Schema, initial: z.output<Schema>) {
    if (new TextEncoder().encode(key).length > 256) {
      throw new RangeError("A state key has at most 256 bytes. Shorten it, or use a digest.");
    }
    this.scope = scope;
    this.key = key;
    this.#schema = schema;
    this.#initial = this.encode(initial);
  }

  /** A copy of the value. Changing it stores nothing until it is `set`. */
  get(): z.output<Schema> {
    return this.decode(host().state.get(this.scope, this.key));
  }

  set(value: z.output<Schema>): void {
    host().state.set(this.scope, this.key, this.encode(value));
  }

  /** Forgets the value. */
  clear(): void {
    host().state.delete(this.scope, this.key);
  }

  /** The text that is stored for a value. */
  encode(value: z.output<Schema>): string {
    const failure = `The value for the state \`${this.key}\` does not fit its schema`;
    const json: string | undefined = JSON.stringify(accepted(this.#schema.safeEncode(value), failure));
    if (json === undefined) throw new TypeError(`The value for the state \`${this.key}\` is not JSON. Use null.`);
    return json;
  }

  /** The value of a stored text, or else the initial one. */
  decode(json = this.#initial): z.output<Schema> {
    const failure = `The stored state \`${this.key}\` does not fit its schema. Raise the version, and convert it in migrate`;
    return accepted(this.#schema.safeParse(JSON.parse(json)), failure);
  }
}
