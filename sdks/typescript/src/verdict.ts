import { preview } from "./text.ts";

/** A policy's answer. */
export type Verdict =
  { readonly decision: "abstain" | "allow" } | { readonly decision: "ask" | "deny"; readonly reason: string };

/** No objection: the next policy decides. Returning nothing does the same. */
export function abstain(): Verdict {
  return { decision: "abstain" };
}

/** Settles this level: its later policies are skipped, except those marked `always`. */
export function allow(): Verdict {
  return { decision: "allow" };
}

/** Holds the action for a person. An approval covers this exact reason, so keep figures that move out of it. */
export function ask(reason: string): Verdict {
  return { decision: "ask", reason };
}

/** Refuses the action. The model reads the reason: say what was refused, and what to try instead. */
export function deny(reason: string): Verdict {
  return { decision: "deny", reason };
}

/** What `evaluate` returned, as a verdict. A build checks no types, so it may be anything. */
export function toVerdict(answer: unknown): Verdict {
  if (answer === undefined) return abstain();
  const { decision, reason } = Object(answer) as Record<string, unknown>;
  if (decision === "abstain" || decision === "allow") return { decision };
  if (decision === "ask" || decision === "deny") {
    if (typeof reason === "string") return { decision, reason };
    throw new TypeError(`${decision}() was given no reason. Pass it a string.`);
  }
  throw new TypeError(
    `evaluate returned ${preview(String(answer))}, which is no verdict. ` +
      "Return allow(), ask(reason), deny(reason) or nothing.",
  );
}
