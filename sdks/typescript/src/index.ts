// Write a Checkrein policy in TypeScript. Start from `definePolicy`.

export { askAboutUnknowns, asksForRights, pin } from "./call.ts";
export type { Call, ToolKind } from "./call.ts";
export type { ChangedFile, FileFacts } from "./change.ts";
export { catalog, context } from "./context.ts";
export type { Account, Usage } from "./context.ts";
export { effects } from "./effects.ts";
export type { Event, EventData, Origin, Phase } from "./event.ts";
export type { Json, JsonObject } from "./json.ts";
export { log } from "./log.ts";
export { dollars, formatUsd, usd } from "./money.ts";
export type { Money } from "./money.ts";
export { http, llm, OutsideError } from "./outside.ts";
export type { HttpRequest, HttpResponse } from "./outside.ts";
export { definePolicy } from "./policy.ts";
export type { Definition, Policy, StoredValue } from "./policy.ts";
export { commandLine, Options, programName } from "./shell.ts";
export type { Command, Word } from "./shell.ts";
export { State } from "./state.ts";
export type { Scope } from "./state.ts";
export { preview } from "./text.ts";
export { abstain, allow, ask, deny } from "./verdict.ts";
export type { Verdict } from "./verdict.ts";
