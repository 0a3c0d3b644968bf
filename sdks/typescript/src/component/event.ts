// The event, its call and its commands, over the host's handles.

import * as event from "checkrein:plugin/event@1.1.0";

import type { Call, ToolKind } from "../call.ts";
import { type FileFacts, withTexts } from "../change.ts";
import type { Event, EventOf, Phase } from "../event.ts";
import type { Command, Word } from "../shell.ts";
import { own } from "./handles.ts";

interface CommandHandle {
  program(): Word;
  args(): Word[];
  wrappers(): string[];
  assignments(): [string, Word][];
  reads(): Word[];
  writes(): Word[];
  path(text: string): string | undefined;
}

export interface CallHandle {
  name(): string;
  arguments(): string;
  kind(): ToolKind;
  scripts(): string[];
  commands(): CommandHandle[];
  unknowns(): string[];
  paths(): string[];
  urls(): string[];
  providerSide(): boolean;
  isDescribed(): boolean;
  digest(): string;
}

/** An object whose properties are each fetched once, when first read, so that a policy pays only for what it reads. */
function lazy<T extends object>(fetchers: { [Key in keyof T]: () => T[Key] }): T {
  const object = {} as T;
  for (const key of Object.keys(fetchers) as (keyof T)[]) {
    let fetched: { value: unknown } | undefined;
    const get = () => (fetched ??= { value: fetchers[key]() }).value;
    Object.defineProperty(object, key, { get, enumerable: true });
  }
  return object;
}

export function currentEvent(): Event {
  return lazy<EventOf<Phase>>({
    phase: () => event.phase() as Phase,
    origin: () => event.origin(),
    data: () => JSON.parse(event.data()),
    texts: () => event.texts(),
    call() {
      const handle = event.toolCall();
      return handle && callOf(handle);
    },
    changes() {
      const all: FileFacts[] = event.phase() === "file_change" ? JSON.parse(event.data()).changes : [];
      const fetchers = { before: event.fileBefore, after: event.fileAfter, diff: event.fileDiff };
      return all.map((file) => withTexts(file, (which) => fetchers[which](file.path)));
    },
    isSystemPrompt: () => event.isSystemPrompt(),
    isUserPrompt: () => event.phase() === "request" && event.origin() === "user" && !event.isSystemPrompt(),
    turnFinal: () => event.turnFinal(),
    destination() {
      const pair = event.destination();
      return pair && { host: pair[0], port: pair[1] };
    },
    restored: () => event.restored().map(([placeholder, kind]: [string, string]) => ({ placeholder, kind })),
  }) as Event;
}

export function callOf(handle: CallHandle): Call {
  own(handle);
  return lazy<Call>({
    name: () => handle.name(),
    arguments: () => JSON.parse(handle.arguments()),
    kind: () => handle.kind(),
    scripts: () => handle.scripts(),
    commands: () => handle.commands().map(commandOf),
    unknowns: () => handle.unknowns(),
    paths: () => handle.paths(),
    urls: () => handle.urls(),
    providerSide: () => handle.providerSide(),
    isDescribed: () => handle.isDescribed(),
    digest: () => handle.digest(),
  });
}

function commandOf(handle: CommandHandle): Command {
  own(handle);
  return lazy<Command>({
    program: () => handle.program(),
    args: () => handle.args(),
    wrappers: () => handle.wrappers(),
    assignments: () => handle.assignments(),
    reads: () => handle.reads(),
    writes: () => handle.writes(),
    path: () => (text) => handle.path(text),
  });
}
