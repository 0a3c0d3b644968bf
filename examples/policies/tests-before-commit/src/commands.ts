// What a shell command means for the rule: a test run, an edit, or a commit.

import { type Command, Options, programName, type Word } from "#checkrein";

/** Programs that change the files which they are given. */
const EDITORS = ["cp", "mv", "rm", "tee", "touch", "truncate"];
/** Subcommands of git that bring changes into the working tree. */
const GIT_EDITS = ["am", "apply", "cherry-pick", "merge", "pull", "rebase", "restore", "revert"];

/** Whether the command starts with these words, such as `npm test`. */
export function startsWith(command: Command, line: string): boolean {
  const words = [programName(command), ...command.args.map((word) => word.text)];
  return line
    .trim()
    .split(/\s+/)
    .every((word, index) => word === words[index]);
}

/** The subcommand, if this is git. */
export function gitSubcommand(command: Command): string | undefined {
  if (programName(command) !== "git") return undefined;
  const valued = ["-C", "-c", "--git-dir", "--work-tree"];
  return new Options(command.args, { valued, leading: true }).operands[0]?.text;
}

/** The paths that the command may change. One that cannot be told is `undefined`. */
export function changedPaths(command: Command): (string | undefined)[] {
  const locate = (word: Word) => (word.known ? command.path(word.text) : undefined);
  const redirected = command.writes.map(locate);
  const name = programName(command);
  if (name === "patch" || GIT_EDITS.includes(gitSubcommand(command) ?? "")) return [...redirected, undefined];
  return [...redirected, ...targets(name, command.args).map(locate)];
}

function targets(program: string, args: readonly Word[]): Word[] {
  if (program === "sed" || program === "perl") {
    const script = ["-e", "--expression", "-f", "--file"];
    const split = new Options(args, { valued: script });
    return split.has("-i", "--in-place") ? split.operands.slice(split.has(...script) ? 0 : 1) : [];
  }
  return EDITORS.includes(program) ? new Options(args).operands : [];
}
