import type { Host } from "../host.ts";
import { type HttpRequest, OutsideError } from "../outside.ts";
import type { Surroundings } from "./surroundings.ts";

/** A canned answer to one request. With `error`, the request gets no answer. */
export interface HttpReply {
  readonly url: string;
  /** The default is 200. */
  readonly status?: number;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  readonly error?: string;
}

/** A call that a policy made. */
export type OutsideCall =
  | { to: "llm"; system: string; user: string; schema: string | undefined }
  | ({ to: "http"; url: string } & Required<HttpRequest>);

/** Answers from the canned replies, and records each call. */
export function cannedOutside(
  given: Surroundings,
  calls: OutsideCall[],
  trap: (message: string) => never,
): Pick<Host, "complete" | "http"> {
  const send: Host["http"]["send"] = (url, { method = "GET", headers = {}, body = "" } = {}) => {
    calls.push({ to: "http", url, method, headers, body });
    const reply =
      given.http.find((each) => each.url === url) ?? trap(`No reply is left for ${url}. Add one to \`http\`.`);
    given.http = given.http.toSpliced(given.http.indexOf(reply), 1);
    if (reply.error !== undefined) throw new OutsideError(reply.error);
    return {
      status: reply.status ?? 200,
      headers: Object.entries(reply.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]),
      body: reply.body ?? "",
    };
  };

  return {
    complete(system, user, schema) {
      calls.push({ to: "llm", system, user, schema });
      const reply = given.llm[0] ?? trap("No reply is left for a call to the model. Add one to `llm`.");
      given.llm = given.llm.slice(1);
      if (reply instanceof Error) throw new OutsideError(reply.message);
      return reply;
    },
    http: {
      send,
      hasEndpoint: (name) => Object.hasOwn(given.endpoints, name),
      post(endpoint, path, body) {
        const address =
          given.endpoints[endpoint] ?? trap(`There is no endpoint \`${endpoint}\`. Add it to \`endpoints\`.`);
        return send(address.replace(/\/$/, "") + path, { method: "POST", body: JSON.stringify(body) });
      },
    },
  };
}
