// Events as the host reads them. The kit asks the real program, so that the two cannot differ.

import { spawnSync } from "node:child_process";

import type { Call } from "../call.ts";
import { type FileFacts, type FileText, withTexts } from "../change.ts";
import type { Event, EventOf, Origin, Phase } from "../event.ts";
import type { Json, JsonObject } from "../json.ts";
import type { Command } from "../shell.ts";
import { normalise } from "./paths.ts";

/** An event in the form that `checkrein eval` reads. */
export interface EventInput {
  readonly type: Phase;
  readonly data: Json;
  readonly origin?: Origin;
  /** The call that a `tool_result` answers, or that made a `file_change`. */
  readonly request_data?: { name: string; arguments: JsonObject };
  readonly context?: { turn_final?: boolean };
}

type PrintedCommand = Omit<Command, "path"> & { folder: string | null };
type PrintedCall = Omit<Call, "commands" | "providerSide" | "isDescribed"> & {
  commands: PrintedCommand[];
  provider_side: boolean;
  is_described: boolean;
};
type Printed = Pick<EventOf<Phase>, "phase" | "origin" | "data" | "texts"> & {
  call: PrintedCall | null;
  files: Record<string, Record<FileText, string | null>>;
};

export function readEvent(input: EventInput, workspace: string | undefined, restored: Event["restored"]): Event {
  const { call, files, ...printed } = askHost({ ...input, context: { ...input.context, workspace } });
  const data = Object(printed.data);
  const isSystemPrompt = printed.phase === "request" && data.system === true;
  const changes: FileFacts[] = printed.phase === "file_change" ? data.changes : [];
  return {
    ...printed,
    changes: changes.map((file) => withTexts(file, (which) => files[file.path]?.[which] ?? undefined)),
    call: call ? callOf(call) : undefined,
    isSystemPrompt,
    isUserPrompt: printed.phase === "request" && printed.origin === "user" && !isSystemPrompt,
    turnFinal: printed.phase === "response" ? input.context?.turn_final : undefined,
    destination: ["network", "http_request"].includes(printed.phase) ? { host: data.host, port: data.port } : undefined,
    restored,
  } as Event;
}

function askHost(event: object): Printed {
  const program = process.env.CHECKREIN || "checkrein";
  const input = JSON.stringify(event);
  const ran = spawnSync(program, ["policy", "event"], { input, encoding: "utf8", maxBuffer: Infinity });
  if (ran.status === 0) return JSON.parse(ran.stdout);
  if (ran.status === null && ran.error) {
    throw new Error(
      `The test kit cannot run \`${program}\` (${ran.error.message}). ` +
        "Put checkrein on PATH, or set CHECKREIN to its path.",
    );
  }
  throw new Error(`\`${program} policy event\` failed (${ran.signal ?? ran.status}): ${ran.stderr.trim()}`);
}

function callOf({ commands, provider_side, is_described, ...call }: PrintedCall): Call {
  return { ...call, commands: commands.map(commandOf), providerSide: provider_side, isDescribed: is_described };
}

function commandOf({ folder, ...command }: PrintedCommand): Command {
  const path = (text: string) =>
    folder !== null || /^[/~]/.test(text) ? normalise(text, folder ?? undefined) : undefined;
  return { ...command, path };
}
