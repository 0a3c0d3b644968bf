import { preview } from "./text.ts";

/** One word of a command, with its quoting removed. */
export interface Word {
  /** `$HOME` is written `~`, and any other expansion that is not known stays as it was written. */
  readonly text: string;
  /** False if part of it is only decided when the command runs, as in `$X`. */
  readonly known: boolean;
  /** Whether it holds an unquoted `*`, `?` or `[`, and so may stand for many paths. */
  readonly glob: boolean;
}

/** One simple command, wherever it stands: in a list, pipe, loop or substitution, or behind a wrapper. */
export interface Command {
  /** The program as it was named, such as `/usr/bin/git`. */
  readonly program: Word;
  readonly args: readonly Word[];
  /** The programs that were looked through to reach it, outermost first, such as `sudo`. */
  readonly wrappers: readonly string[];
  /** The variables that are set for it. */
  readonly assignments: readonly (readonly [name: string, value: Word])[];
  /** The files that redirections read, as normalised paths. */
  readonly reads: readonly Word[];
  /** The files that redirections write, as normalised paths. */
  readonly writes: readonly Word[];
  /** The path that `text` names where this command runs, unless that depends on a folder that is not known. */
  path(text: string): string | undefined;
}

/** The program without its folder: `git` for `/usr/bin/git`. */
export function programName({ program }: Command): string {
  return program.text.slice(program.text.lastIndexOf("/") + 1);
}

/** The command as one short line, for a reason. */
export function commandLine({ program, args }: Command): string {
  const words = [program, ...args].map((word) => word.text);
  return preview(words.join(" ").trim());
}

/** Arguments, split as `getopt_long` would. */
export class Options {
  /** Each option as `-x` or `--long`, with its value if it has one. `-rf` gives two. */
  readonly options: { name: string; value?: Word }[] = [];
  /** The other words. One that is not known may turn out to be an option. */
  readonly operands: Word[] = [];

  /**
   * `valued` lists the options that take a value, such as `-C`. Options may stand anywhere before
   * `--`; with `leading` they end at the first operand, as they do before a subcommand.
   */
  constructor(
    args: readonly Word[],
    { valued = [], leading = false }: { valued?: readonly string[]; leading?: boolean } = {},
  ) {
    const rest = args.values();
    for (const word of rest) {
      if (word.text === "--") break;
      if (word.text.startsWith("--")) {
        this.#long(word, valued, rest);
      } else if (word.text.startsWith("-") && word.text !== "-") {
        this.#short(word, valued, rest);
      } else {
        this.operands.push(word);
        if (leading) break;
      }
    }
    for (const word of rest) this.operands.push(word);
  }

  /** Whether one of these options is given. */
  has(...names: string[]): boolean {
    return this.options.some(({ name }) => names.includes(name));
  }

  /** The values given to any of these options, in order. */
  values(...names: string[]): Word[] {
    return this.options.flatMap(({ name, value }) => (value && names.includes(name) ? [value] : []));
  }

  #long(word: Word, valued: readonly string[], rest: Iterator<Word, undefined>): void {
    const { text } = word;
    const equals = text.indexOf("=");
    if (equals >= 0) {
      this.options.push({ name: text.slice(0, equals), value: { ...word, text: text.slice(equals + 1) } });
    } else {
      this.options.push({ name: text, value: valued.includes(text) ? rest.next().value : undefined });
    }
  }

  #short(word: Word, valued: readonly string[], rest: Iterator<Word, undefined>): void {
    const letters = Array.from(word.text.slice(1));
    for (const [index, letter] of letters.entries()) {
      const name = `-${letter}`;
      if (valued.includes(name)) {
        const text = letters.slice(index + 1).join("");
        this.options.push({ name, value: text ? { ...word, text } : rest.next().value });
        return;
      }
      this.options.push({ name });
    }
  }
}
