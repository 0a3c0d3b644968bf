import type { Call } from "./call.ts";
import { host } from "./host.ts";
import type { Money } from "./money.ts";

/**
 * Whose model usage is meant: this session's; with its descendants'; that of the session which
 * attached the policy, with its descendants'; the whole tree's; or this user's or the billed
 * team's, from the start of the UTC day that holds a moment (in milliseconds).
 */
export type Account =
  | "session"
  | "subtree"
  | "attached"
  | "tree"
  | { readonly userSince: number }
  | { readonly teamSince: number };

/** Tokens used and money spent. */
export interface Usage {
  /** Input tokens that were neither read from a cache nor written to one. */
  readonly inputTokens: number;
  /** Output tokens, reasoning included. */
  readonly outputTokens: number;
  readonly cacheReadTokens: number;
  readonly cacheWriteTokens: number;
  /** The cost of every token that has a price. */
  readonly cost: Money;
  /** How many of the tokens have no price, and so are missing from `cost`. */
  readonly unpricedTokens: number;
}

export interface Context {
  /** The session's id. */
  session(): string;
  /** The id of the session that attached this policy: this one or an ancestor. */
  attachedTo(): string;
  /** How many ancestors the session has. */
  depth(): number;
  /** Whose session it is. */
  user(): string;
  /** The teams that the user is in. */
  teams(): string[];
  /** The one of them that the session is billed to. */
  team(): string | undefined;
  /** The agent's name, such as `claude-code`. */
  agent(): string | undefined;
  /** The model in use, without its provider. */
  model(): string | undefined;
  /** The absolute path of the folder that the agent works in. */
  workspace(): string | undefined;
  /** A path made absolute against the workspace and normalised, as `call.paths` are. */
  path(text: string): string;
  /** When the event happened, in milliseconds since 1970. Unlike `Date.now`, it follows a test's clock. */
  now(): number;
  /** The session's labels, as they stood before this event. */
  labels(): ReadonlyMap<string, string>;
  /** Whether an earlier policy of this level has allowed the event. */
  isAllowed(): boolean;
  /** Whether the session's sandbox hides the secrets of this file, so that reading it shows none. */
  isHidden(path: string): boolean;
  /** Whether a change to this file, or to all in this folder, can be undone. */
  canRestore(path: string): boolean;
  /** The paths outside the sandbox that commands can change, or undefined if there is no sandbox. */
  writablePaths(): string[] | undefined;
  /** The milliseconds for which the session's tree has waited for a person's answers. */
  timeWaited(): number;
  /** What an account has used so far. */
  spent(account: Account): Usage;
  /** The session's last tool calls, oldest first, and at most 1,000. */
  recentCalls(limit: number): { call: Call; allowed: boolean }[];
}

export interface Catalog {
  /** How many tokens fit in a request and its reply, if that is known. */
  contextWindow(model: string): number | undefined;
  /** What a call of this size costs with nothing cached, if the model's price is known. */
  price(model: string, inputTokens: number, outputTokens: number): Money | undefined;
  /** What the host would charge for that call: at the model's price, or else at an assumed one. */
  charge(model: string, inputTokens: number, outputTokens: number): Money | undefined;
}

/** What the host knows about the session. */
export const context: Context = {
  session: () => host().context.session(),
  attachedTo: () => host().context.attachedTo(),
  depth: () => host().context.depth(),
  user: () => host().context.user(),
  teams: () => host().context.teams(),
  team: () => host().context.team(),
  agent: () => host().context.agent(),
  model: () => host().context.model(),
  workspace: () => host().context.workspace(),
  path: (text) => host().context.path(text),
  now: () => host().context.now(),
  labels: () => host().context.labels(),
  isAllowed: () => host().context.isAllowed(),
  isHidden: (path) => host().context.isHidden(path),
  canRestore: (path) => host().context.canRestore(path),
  writablePaths: () => host().context.writablePaths(),
  timeWaited: () => host().context.timeWaited(),
  spent: (account) => host().context.spent(account),
  recentCalls: (limit) => host().context.recentCalls(Math.max(0, Math.min(limit, 1000))),
};

/** What the host's catalog says of a model. */
export const catalog: Catalog = {
  contextWindow: (model) => host().catalog.contextWindow(model),
  price: (model, input, output) => host().catalog.price(model, input, output),
  charge: (model, input, output) => host().catalog.charge(model, input, output),
};
