// Calls to a model or a server. They block, and need a grant in the policy's entry.

import * as z from "zod";

import { host } from "./host.ts";
import { accepted, type Json } from "./json.ts";
import { preview } from "./text.ts";

/** A call that got no usable answer. If the policy does not catch it, the event is denied. */
export class OutsideError extends Error {
  override name = "OutsideError";
}

export interface HttpRequest {
  /** The default is `GET`. */
  readonly method?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
}

export interface HttpResponse {
  /** Redirects are not followed. */
  readonly status: number;
  /** Names are in lower case, and may repeat. */
  readonly headers: readonly (readonly [name: string, value: string])[];
  readonly body: string;
}

export interface Http {
  /** Sends a request to an origin that the entry lists under `http`. The host adds that origin's secret. */
  send(url: string, request?: HttpRequest): HttpResponse;
  /** Whether the entry has an endpoint of this name, with its address and its secret at hand. */
  hasEndpoint(name: string): boolean;
  /** Posts JSON to `path` under an endpoint's address. It waits for at most 60 s. */
  post(endpoint: string, path: string, body: Json, timeoutMs?: number): HttpResponse;
}

/** Requests to the servers that the entry is granted. Any status is an answer; no answer throws `OutsideError`. */
export const http: Http = {
  send: (url, request) => host().http.send(url, request),
  hasEndpoint: (name) => host().http.hasEndpoint(name),
  post: (endpoint, path, body, timeoutMs) => host().http.post(endpoint, path, body, timeoutMs),
};

/** Calls to the model that the entry is granted. The session pays for them. */
export const llm = {
  /** Sends one message, and returns the model's text. */
  complete(system: string, user: string): string {
    return host().complete(system, user, undefined);
  },

  /** Asks for JSON that fits `schema`, and throws `OutsideError` if the answer does not. */
  completeJson<T>(system: string, user: string, schema: z.ZodType<T>): T {
    const text = host().complete(system, user, JSON.stringify(z.toJSONSchema(schema, { io: "input" })));
    try {
      const unfenced = text.trim().replace(/^```(?:json)?|```$/g, "");
      return accepted(schema.safeParse(JSON.parse(unfenced)), "it does not fit the schema");
    } catch (cause) {
      const flaw = cause instanceof Error ? cause.message : String(cause);
      throw new OutsideError(`The model answered \`${preview(text)}\`: ${flaw}`, { cause });
    }
  },
};
