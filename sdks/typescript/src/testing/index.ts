// Unit-test a policy on Node, with no Wasm. Start from `TestSession`.

export type { Effect } from "./effects.ts";
export type { EventInput } from "./event.ts";
export type { HttpReply, OutsideCall } from "./outside.ts";
export { TestSession } from "./session.ts";
export type { Outcome, StepOptions } from "./session.ts";
export type { Surroundings } from "./surroundings.ts";
