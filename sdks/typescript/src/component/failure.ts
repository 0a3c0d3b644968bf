import { log } from "../log.ts";

/** Wraps an export, so that what it throws is logged with its stack, and returned as an error of one line. */
export function reporting<Args extends unknown[], T>(run: (...args: Args) => T): (...args: Args) => T {
  return (...args) => {
    try {
      return run(...args);
    } catch (thrown) {
      log.debug(traceback(thrown));
      const text = thrown instanceof Error && thrown.name === "Error" ? thrown.message : String(thrown);
      // The host puts the line in a sentence of its own, and ends that.
      const line = text
        .trim()
        .replace(/\s*\n\s*/g, " ")
        .replace(/\.$/, "");
      // The bindings return a `payload` as the error case, and trap on any other `Error`.
      throw Object.assign(new Error(line), { payload: line });
    }
  };
}

function traceback(thrown: unknown): string {
  const parts: string[] = [];
  const seen = new Set<unknown>();
  let error = thrown;
  do {
    seen.add(error);
    // SpiderMonkey's `stack` leaves out the message.
    parts.push(error instanceof Error ? `${String(error)}\n${located(error.stack ?? "")}`.trimEnd() : String(error));
    error = error instanceof Error ? error.cause : undefined;
  } while (error !== undefined && !seen.has(error));
  return parts.join("\nCaused by: ");
}

/** A stack with the bundle's lines turned into the project's, by the table that bundle.config.mjs adds. */
function located(stack: string): string {
  const lines: Record<string, string> = Reflect.get(globalThis, "checkreinSourceLines") ?? {};
  return stack.replace(/@component\.js:(\d+):\d+/g, (frame, line: string) => (lines[line] ? `@${lines[line]}` : frame));
}
