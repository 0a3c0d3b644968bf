import type { Account } from "./context.ts";
import { host } from "./host.ts";
import type { JsonObject } from "./json.ts";
import type { Money } from "./money.ts";

export interface Effects {
  /** Sets a label on the session, for later events. */
  setLabel(key: string, value: string): void;
  /** Replaces each `find` in the texts of a `request`, `response`, `tool_call`, `tool_result` or `turn_end`. */
  replaceText(find: string, replacement: string): void;
  /**
   * Hides `original` behind a placeholder such as `[EMAIL_3f9a1c2b4d5e]`, whose `kind` is `EMAIL`.
   * For `request` and `tool_result`, by a policy that declares `masks`.
   */
  mask(original: string, kind: string): void;
  /** Replaces the arguments of a `tool_call` or an `agent_start`. */
  setArguments(replacement: JsonObject): void;
  /** Sends an `llm_request` to another model: `PROVIDER/MODEL`, or a bare name. */
  setModel(model: string): void;
  /** Keeps an account within `limit`. An `llm_request` that cannot fit is refused, or goes to the model `otherwise`. */
  capSpend(account: Account, limit: Money, otherwise?: string): void;
  /** Adds a note to the next request that the model reads. */
  remind(text: string): void;
  /** On a `turn_end` or a `response`, asks for one more turn with this prompt. */
  anotherTurn(prompt: string): void;
  /** On a `tool_call`, vouches for the rights beyond the sandbox that the call asks for. */
  permit(): void;
  /**
   * Beside an `ask`, says what an approval for the session covers, such as `every connection to example.com`. It then
   * answers each of this policy's questions that comes with the same words, so never shorten them.
   */
  approvalScope(words: string): void;
  /** Beside an `ask` or a `deny` of a `file_change`, names a path that it is about. Only those are put back. */
  refuseFile(path: string): void;
  /** Ends the run: no further model request is sent. */
  stop(reason: string): void;
  /** Reports a figure, such as a score, for the console to chart against its limit. */
  gauge(name: string, value: number, limit?: number): void;
}

/** What a verdict carries with it. An effect that does not fit the phase fails the evaluation. */
export const effects: Effects = {
  setLabel: (key, value) => host().effects.setLabel(key, value),
  replaceText: (find, replacement) => host().effects.replaceText(find, replacement),
  mask: (original, kind) => host().effects.mask(original, kind),
  setArguments: (replacement) => host().effects.setArguments(replacement),
  setModel: (model) => host().effects.setModel(model),
  capSpend(account, limit, otherwise) {
    // The host's type has no sign, so a negative limit would arrive as a vast one.
    if (limit < 0n) throw new RangeError("capSpend was given a negative limit. Pass 0n to allow no spend.");
    host().effects.capSpend(account, limit, otherwise);
  },
  remind: (text) => host().effects.remind(text),
  anotherTurn: (prompt) => host().effects.anotherTurn(prompt),
  permit: () => host().effects.permit(),
  approvalScope: (words) => host().effects.approvalScope(words),
  refuseFile: (path) => host().effects.refuseFile(path),
  stop: (reason) => host().effects.stop(reason),
  gauge: (name, value, limit) => host().effects.gauge(name, value, limit),
};
