// The SDK's `Host`, over the component's imports.

import * as catalog from "checkrein:plugin/catalog@1.1.0";
import * as context from "checkrein:plugin/context@1.1.0";
import * as effects from "checkrein:plugin/effects@1.1.0";
import * as http from "checkrein:plugin/http@1.1.0";
import * as llm from "checkrein:plugin/llm@1.1.0";
import * as state from "checkrein:plugin/state@1.1.0";

import type { Account } from "../context.ts";
import type { Host } from "../host.ts";
import { OutsideError } from "../outside.ts";
import { type CallHandle, callOf } from "./event.ts";

const LONGEST_WAIT_MS = 60_000;

type TeamAccount = Extract<Account, { teamSince: number }>;

const isTeams = (account: Account): account is TeamAccount => typeof account !== "string" && "teamSince" in account;

function variant(account: Exclude<Account, TeamAccount>) {
  if (typeof account === "string") return { tag: account };
  return { tag: "user-since" as const, val: BigInt(account.userSince) };
}

/** The bindings throw the error case of a result as a `payload`. */
function outside<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    throw error instanceof Error && "payload" in error ? new OutsideError(String(error.payload)) : error;
  }
}

export const componentHost: Host = {
  context: {
    ...context,
    now: () => Number(context.now()),
    timeWaited: () => Number(context.timeWaited()),
    labels: () => new Map(context.labels()),
    spent(account) {
      const usage = isTeams(account) ? context.teamSpent(BigInt(account.teamSince)) : context.spent(variant(account));
      return {
        inputTokens: Number(usage.inputTokens),
        outputTokens: Number(usage.outputTokens),
        cacheReadTokens: Number(usage.cacheReadTokens),
        cacheWriteTokens: Number(usage.cacheWriteTokens),
        cost: usage.cost,
        unpricedTokens: Number(usage.unpricedTokens),
      };
    },
    recentCalls: (limit) =>
      context.recentCalls(limit).map(([handle, allowed]: [CallHandle, boolean]) => ({ call: callOf(handle), allowed })),
  },

  catalog: {
    contextWindow(model) {
      const tokens = catalog.contextWindow(model);
      return tokens === undefined ? undefined : Number(tokens);
    },
    price: (model, input, output) => catalog.price(model, BigInt(Math.ceil(input)), BigInt(Math.ceil(output))),
    charge: (model, input, output) => catalog.charge(model, BigInt(Math.ceil(input)), BigInt(Math.ceil(output))),
  },

  effects: {
    ...effects,
    setArguments: (replacement) => effects.setArguments(JSON.stringify(replacement)),
    capSpend: (account, limit, otherwise) =>
      isTeams(account)
        ? effects.capTeamSpend(BigInt(account.teamSince), limit, otherwise)
        : effects.capSpend(variant(account), limit, otherwise),
  },

  http: {
    send: (url, { method = "GET", headers = {}, body = "" } = {}) =>
      outside(() => http.send(method, url, Object.entries(headers), body)),
    hasEndpoint: (name) => http.hasEndpoint(name),
    post: (endpoint, path, body, timeoutMs = LONGEST_WAIT_MS) =>
      outside(() => http.post(endpoint, path, JSON.stringify(body), Math.min(timeoutMs, LONGEST_WAIT_MS))),
  },

  state: {
    get(scope, key) {
      const bytes = scope === "team" ? state.teamGet(key) : state.get(scope, key);
      return bytes && new TextDecoder().decode(bytes);
    },
    set(scope, key, json) {
      const bytes = new TextEncoder().encode(json);
      return scope === "team" ? state.teamSet(key, bytes) : state.set(scope, key, bytes);
    },
    delete: (scope, key) => (scope === "team" ? state.teamSet(key, undefined) : state.delete(scope, key)),
  },

  complete: (system, user, schema) => outside(() => llm.complete(system, user, schema)),
};
