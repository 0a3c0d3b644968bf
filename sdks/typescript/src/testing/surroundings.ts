import type { Call } from "../call.ts";
import type { Account, Catalog, Context, Usage } from "../context.ts";
import type { Event } from "../event.ts";
import type { Money } from "../money.ts";
import type { HttpReply } from "./outside.ts";
import { normalise } from "./paths.ts";

/** All that a policy can learn besides its event. A test may change any of it between events. */
export class Surroundings {
  /** The clock, in milliseconds. It moves only when a test moves it. */
  now = Date.UTC(2026, 0, 1);
  session = "test";
  /** The default is `session`. */
  attachedTo: string | undefined;
  depth = 0;
  user = "local";
  /** The session is billed to the first. */
  teams: string[] = [];
  agent: string | undefined;
  /** The model in use. An event that names a model has that one. */
  model: string | undefined;
  workspace: string | undefined = "/work";
  labels: Record<string, string> = {};
  /** Whether an earlier policy has allowed the event. Only one that is marked `always` then runs. */
  isAllowed = false;
  /** The absolute paths that the sandbox hides. */
  hidden: string[] = [];
  /** The absolute paths at and beneath which a change can be undone. */
  restorable: string[] = [];
  /** If there is a sandbox, the paths outside it that commands can change. */
  writable: string[] | undefined = undefined;
  /** The milliseconds for which the session has waited for people. */
  timeWaited = 0;
  /** What each account has used. `user` answers every `userSince`, and `team` every `teamSince`. */
  spent: { [Name in Extract<Account, string> | "user" | "team"]?: Partial<Usage> } = {};
  /** The catalog. A model's prices are for one token. */
  models: Record<string, { contextWindow?: number; price?: { input: Money; output: Money } }> = {};
  /** The model's next texts, in order. An `Error` makes that call fail. */
  llm: (string | Error)[] = [];
  /** The servers' replies. A request uses up the first that has its URL. */
  http: HttpReply[] = [];
  /** The address of each endpoint that the entry has. */
  endpoints: Record<string, string> = {};
}

const UNUSED: Usage = {
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  cost: 0n,
  unpricedTokens: 0,
};

export function contextOf(given: Surroundings, event: Event, calls: { call: Call; allowed: boolean }[]): Context {
  return {
    session: () => given.session,
    attachedTo: () => given.attachedTo ?? given.session,
    depth: () => given.depth,
    user: () => given.user,
    teams: () => [...given.teams],
    team: () => given.teams[0],
    agent: () => given.agent,
    model: () => (event.phase === "llm_request" || event.phase === "llm_response" ? event.data.model : given.model),
    workspace: () => given.workspace,
    path: (text) => normalise(text, given.workspace),
    now: () => given.now,
    labels: () => new Map(Object.entries(given.labels)),
    isAllowed: () => given.isAllowed,
    isHidden(path) {
      return given.hidden.some((hidden) => `${this.path(path)}/`.startsWith(`${hidden}/`));
    },
    canRestore(path) {
      return given.restorable.some((saved) => `${this.path(path)}/`.startsWith(`${saved}/`));
    },
    writablePaths: () => given.writable,
    timeWaited: () => given.timeWaited,
    spent(account) {
      const name = typeof account === "string" ? account : "teamSince" in account ? "team" : "user";
      return { ...UNUSED, ...given.spent[name] };
    },
    recentCalls: (limit) => calls.slice(Math.max(0, calls.length - limit)),
  };
}

export function catalogOf({ models }: Surroundings): Catalog {
  return {
    contextWindow: (model) => models[model]?.contextWindow,
    charge(model, inputTokens, outputTokens) {
      return this.price(model, inputTokens, outputTokens);
    },
    price(model, inputTokens, outputTokens) {
      const price = models[model]?.price;
      return price && price.input * BigInt(Math.ceil(inputTokens)) + price.output * BigInt(Math.ceil(outputTokens));
    },
  };
}
