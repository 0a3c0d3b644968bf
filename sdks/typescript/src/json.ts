import type * as z from "zod";

/** Any JSON value. */
export type Json = null | boolean | number | string | Json[] | JsonObject;

/** A JSON object. A key whose value is `undefined` is left out when it is written. */
export interface JsonObject {
  [key: string]: Json | undefined;
}

/** The value of a parse, or else an error of one line that begins with `failure` and names each flaw. */
export function accepted<T>(result: z.ZodSafeParseResult<T>, failure: string): T {
  if (result.success) return result.data;
  const flaws = result.error.issues.map(({ path, message }) =>
    path.length > 0 ? `${path.join(".")}: ${message}` : message,
  );
  throw new Error(`${failure} (${flaws.join("; ")})`);
}
