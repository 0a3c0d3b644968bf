// The files of a `file_change`.

import { host } from "./host.ts";

/** One path's change, as the event's `data` has it. */
export interface FileFacts {
  /** The absolute path. */
  readonly path: string;
  readonly kind: "created" | "changed" | "removed" | "renamed" | "linked" | "made_executable";
  /** The path that it had, if it was renamed. */
  readonly from?: string;
  /** A link's text. */
  readonly target?: string;
  /** Its bytes, or those that it had if it was removed. */
  readonly size: number;
  readonly made_executable: boolean;
  /** Whether git would commit it: it is in a repository, and is not ignored. */
  readonly tracked: boolean;
  readonly ignored: boolean;
  /** Whether it can be put back. */
  readonly restorable: boolean;
  /** Whether a person has approved a call that named it. */
  readonly approved: boolean;
  /** Whether it only returns to a version from before: a commit's, or one that this run has already seen. */
  readonly known: boolean;
}

/** The same with its texts, which are fetched when they are asked for. */
export interface ChangedFile extends FileFacts {
  /** Its text before, if that was UTF-8 of at most 1 MiB. */
  before(): string | undefined;
  /** Its text now, with the same limits. */
  after(): string | undefined;
  /** The hunks of its unified diff. A long one is cut. */
  diff(): string | undefined;
  /** Beside an `ask` or a `deny`, says that it is about this file. Files that none names are then kept. */
  refuse(): void;
}

export type FileText = "before" | "after" | "diff";

export function withTexts(facts: FileFacts, read: (which: FileText) => string | undefined): ChangedFile {
  return {
    ...facts,
    before: () => read("before"),
    after: () => read("after"),
    diff: () => read("diff"),
    refuse: () => host().effects.refuseFile(facts.path),
  };
}
