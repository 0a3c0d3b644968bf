import type { JsonObject } from "./json.ts";
import type { Command } from "./shell.ts";
import { preview } from "./text.ts";
import { ask, type Verdict } from "./verdict.ts";

/** What a tool does, whatever its agent calls it. */
export type ToolKind = "shell" | "read" | "write" | "fetch" | "search" | "spawn" | "other";

/** One call of a tool, in a form that is the same for every agent. Good until `evaluate` returns. */
export interface Call {
  /** The tool's name, as the model gave it. */
  readonly name: string;
  /** The arguments, as the model gave them. */
  readonly arguments: JsonObject;
  readonly kind: ToolKind;
  /** The shell text that it runs. */
  readonly scripts: readonly string[];
  /** The commands in that text, in the order written. */
  readonly commands: readonly Command[];
  /** What that text may run besides: one phrase for each thing that cannot be known. */
  readonly unknowns: readonly string[];
  /** The files and folders that its arguments name, made absolute. Links are not followed. */
  readonly paths: readonly string[];
  /** The URLs that its arguments name. */
  readonly urls: readonly string[];
  /** Whether the model provider runs the tool. Its arguments are then its definition. */
  readonly providerSide: boolean;
  /** Whether anything says what the tool does. If not, `kind` and the rest are guesses. */
  readonly isDescribed: boolean;
  /** SHA-256 of its name and arguments, in hexadecimal. The order of keys plays no part. */
  readonly digest: string;
}

/** `text` and part of the call's digest, by which a person can tell two like calls apart. */
export function pin(call: Call, text: string): string {
  return `${text} (call ${call.digest.slice(0, 16)})`;
}

/** The question that a guard should put if part of the call cannot be known. */
export function askAboutUnknowns(call: Call): Verdict | undefined {
  const [unknown] = call.unknowns;
  if (unknown === undefined) return undefined;
  const others = call.unknowns.length - 1;
  const shown = preview(unknown) + (others > 0 ? `, and ${others} more` : "");
  return ask(`It cannot be known what this runs (${shown}).`);
}

/** The arguments by which the built-in agent, and others, ask for rights. */
const ASKING = [
  "read_roots",
  "writable_roots",
  "network_hosts",
  "beyond_sandbox",
  "network_access",
  "dangerouslyDisableSandbox",
];

/** Whether the call's arguments ask for paths or hosts beyond the sandbox, or to leave it. */
export function asksForRights(call: Call): boolean {
  const isGiven = (key: string) => {
    const value = call.arguments[key] ?? false;
    return Array.isArray(value) ? value.length > 0 : value !== false;
  };
  return ASKING.some(isGiven) || call.arguments.sandbox_permissions === "require_escalated";
}
