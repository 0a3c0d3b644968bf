import type { Call } from "./call.ts";
import type { ChangedFile, FileFacts } from "./change.ts";
import type { Json, JsonObject } from "./json.ts";

/** The `data` of each kind of event. */
export interface EventData {
  /** A user or system message, before the model reads it. */
  request: { user_content: string; attachments?: { text?: string }[]; system?: boolean };
  /** The model's text, before the agent reads it. */
  response: string;
  /** A tool call, before it runs. */
  tool_call: { name: string; arguments: Json; provider_side?: boolean };
  /** A tool's result, before the model reads it. */
  tool_result: { result: Json };
  /** A model call, before it is sent. */
  llm_request: {
    model: string;
    messages_count: number;
    tools_count: number;
    system_prompt_preview: string;
    last_user_message: string;
    /** An estimate that errs high. The gateway always gives one. */
    input_tokens?: number;
    max_output_tokens?: number;
    /** The user's message that the model is working on. */
    turn?: { id: string; text: string; length: number; attachments: number };
    /** Whether the host chose this model because another failed, or did not fit a cap. */
    fallback?: boolean;
  };
  /** A model call that has ended, before its tool calls are judged. */
  llm_response: { model: string; text_preview: string; tool_calls_count: number; usage: Json };
  /** An outgoing connection. */
  network: { host: string; port: number; listed?: boolean };
  /** The start of a run, before its sandbox is made. */
  agent_start: { name: string; arguments: JsonObject };
  /** A turn of a run is about to begin. */
  turn_start: { role: "worker" | "planner" | "verifier"; conversation: number; round: number };
  /** The agent has finished a turn, and would now stop. */
  turn_end: { answer: string; round: number; tests_passed?: boolean };
  /** Files in the workspace have changed, and the model has not yet had the result. */
  file_change: { changes: FileFacts[] };
  /** A request that the proxy has read, before it is sent. */
  http_request: {
    host: string;
    port: number;
    method: string;
    /** With its escapes decoded, and without the query. */
    path: string;
    has_query: boolean;
    /** Whether it is neither a `GET` or `HEAD` with no body, nor git's fetch. */
    sends: boolean;
    /** The name of the credential that the proxy will put in. */
    credential?: string;
    /** What it does to each ref, if it is a git push. `force` could not be shown to keep all its commits. */
    refs?: { name: string; old: string; new: string; change: "create" | "fast_forward" | "force" | "delete" }[];
  };
  /** The tools of one MCP server, or the agent's own, before the model is told of them. */
  tool_definitions: {
    server?: string;
    /** Whether the host has them from that server itself, and not from a model request. */
    served: boolean;
    /** `read_only` is true only if a server that the user trusts says so. */
    tools: { name: string; description: string; input_schema: Json; read_only: boolean; details?: JsonObject }[];
  };
}

/** The kinds of event. */
export type Phase = keyof EventData;

/** `user` is from outside the sandbox. The agent's shell can forge any message from `agent`. */
export type Origin = "user" | "agent";

/** An event of one phase. Each part is fetched when it is read, which must be during `evaluate`. */
export interface EventOf<P extends Phase> {
  readonly phase: P;
  readonly origin: Origin;
  readonly data: EventData[P];
  /** Every text in the event, such as a message, a tool's result or each string in a call's arguments. */
  readonly texts: readonly string[];
  /** The call being made, or the one behind a `tool_result` or a `file_change`, if that is known. */
  readonly call: P extends "tool_call" | "agent_start" ? Call : Call | undefined;
  /** The files of a `file_change`, in the order of their paths. Any other event has none. */
  readonly changes: readonly ChangedFile[];
  /** Whether a `request` is part of a system prompt. */
  readonly isSystemPrompt: boolean;
  /** Whether it is a message from outside the sandbox. Only that should grant authority or reset a count. */
  readonly isUserPrompt: boolean;
  /** Whether a `response` ends the agent's turn, if that is known. */
  readonly turnFinal: boolean | undefined;
  /** Where a `network` or an `http_request` event goes. */
  readonly destination: P extends "network" | "http_request" ? { host: string; port: number } : undefined;
  /** The placeholders that were turned back into their originals in a `tool_call`. */
  readonly restored: readonly { placeholder: string; kind: string }[];
}

/** The action being judged. Testing `phase` narrows the types of its other parts. */
export type Event<P extends Phase = Phase> = { [Each in P]: EventOf<Each> }[P];
