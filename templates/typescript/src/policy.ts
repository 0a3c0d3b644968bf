import { context, definePolicy, deny, State } from "#checkrein";
import * as z from "zod";

const calls = new State("session", "calls", z.array(z.int()), []);

export const rateLimit = definePolicy({
  name: "acme.rate_limit",
  description: "Denies a tool call when `limit` of them were made in the last `window_seconds`.",
  phases: ["tool_call"],
  always: true,
  params: {
    limit: z.int().min(1).default(3).describe("How many calls fit in the window."),
    window_seconds: z.int().min(1).default(60).describe("How long the window is."),
  },
  evaluate({ limit, window_seconds }) {
    const now = context.now();
    const recent = calls.get().filter((time) => now - time < window_seconds * 1000);
    if (recent.length >= limit) {
      return deny(`At most ${limit} tool calls in ${window_seconds} s. Wait, then try again.`);
    }
    calls.set([...recent, now]);
  },
});
