import { catalog, context, definePolicy, deny, effects, type Event } from "#checkrein";
import * as z from "zod";

const ACCOUNTS = ["session", "subtree", "attached", "tree"] as const;

const parts = {
  event: ({ phase, origin, texts, isSystemPrompt, isUserPrompt, turnFinal, destination, restored }: Event) => [
    phase,
    origin,
    texts,
    isSystemPrompt,
    isUserPrompt,
    turnFinal,
    destination,
    restored,
  ],
  data: (event: Event) => event.data,
  call: ({ call }: Event) =>
    call && [
      call.name,
      call.arguments,
      call.kind,
      call.scripts,
      call.paths,
      call.urls,
      call.providerSide,
      call.unknowns.length,
      call.digest.length,
    ],
  command({ call }: Event) {
    const last = call?.commands.at(-1);
    return last && { ...last, path: last.path("../x") };
  },
  context: () => [
    context.session() === context.attachedTo(),
    context.depth(),
    context.user(),
    context.agent(),
    context.model(),
    context.workspace(),
    context.path("a/../b"),
    context.now(),
    [...context.labels()],
    context.isAllowed(),
  ],
  spent: () =>
    [...ACCOUNTS, { userSince: context.now() }].map((account) => Object.values(context.spent(account)).join()),
  recent: () => context.recentCalls(2).map(({ call, allowed }) => [call.commands[0]?.program.text, allowed]),
  doubts: ({ call }: Event) => {
    effects.approvalScope("every doubt");
    return [call?.isDescribed, context.isHidden(".env"), typeof catalog.charge("unheard-of", 10, 1)];
  },
  files: ({ changes }: Event) =>
    changes.map((file) => {
      file.refuse();
      return [file.kind, file.before(), file.after(), file.diff(), context.canRestore(file.path)];
    }),
  catalog: () =>
    ["gpt-4o", "unheard-of"].map((model) => [typeof catalog.contextWindow(model), typeof catalog.price(model, 10, 1)]),
  engine: () => [Date.now() === context.now(), new URL("https://EXAMPLE.com/a/../b").href],
};

export const read = definePolicy({
  name: "guest.read",
  description: "Denies with one part of what it can read, as JSON.",
  phases: [
    "request",
    "response",
    "tool_call",
    "tool_result",
    "llm_request",
    "llm_response",
    "network",
    "agent_start",
    "turn_end",
    "file_change",
  ],
  params: { part: z.enum(Object.keys(parts) as (keyof typeof parts)[]) },
  evaluate: ({ part }, event) => deny(JSON.stringify(parts[part](event) ?? null)),
});
