import * as z from "zod";

import type { Event, Phase } from "./event.ts";
import { accepted, type Json } from "./json.ts";
import { toVerdict, type Verdict } from "./verdict.ts";

/** What the host is told about a policy. */
interface Declaration<P extends Phase = Phase> {
  /** What a configuration gives as `handler`, such as `acme.no_deploys`. */
  readonly name: string;
  /** What `policy list` shows. Its first line is the summary. */
  readonly description: string;
  /** The events that the policy receives. */
  readonly phases: readonly P[];
  /** Whether it runs even after an ALLOW at its level. Set it on budgets and limits. */
  readonly always?: boolean;
  /** Whether it promises never to answer ALLOW, so that it can skip no other. */
  readonly objectsOnly?: boolean;
  /** Whether it uses `effects.mask`. The host then consults it ahead of the chain. */
  readonly masks?: boolean;
  /** Whether it keeps nothing of an event in its own memory, so that one instance may serve many sessions. */
  readonly reusable?: boolean;
  /** The grants without which it cannot work. */
  readonly needs?: readonly ("llm" | "http")[];
}

/** A value that another version of the project stored. */
export interface StoredValue {
  /** That version, which may be a later one. */
  readonly fromVersion: string;
  readonly key: string;
  readonly value: Json;
}

type Params<Shape extends z.ZodRawShape> = z.ZodObject<Shape, z.core.$strict>;

/** What an author writes. No function of it may be `async`. */
export interface Definition<Shape extends z.ZodRawShape, P extends Phase> extends Declaration<P> {
  /** A zod schema for each parameter. Any other key is refused. */
  readonly params?: Shape;
  /** Checks what a schema cannot. It runs at load, and throwing refuses the configuration. */
  check?(params: z.output<Params<Shape>>): void;
  /** Converts a stored value. Returning nothing keeps it. Context, state and effects cannot be used here. */
  migrate?(params: z.output<Params<Shape>>, stored: StoredValue): Json | undefined;
  /** Judges one event. Returning nothing abstains, and throwing denies. */
  evaluate(params: z.output<Params<Shape>>, event: Event<P>): Verdict | undefined | void;
}

/** A policy with its parameters. */
export interface Configured {
  evaluate(event: Event): Verdict;
  migrate(stored: StoredValue): Json | undefined;
}

/** A policy, for `component` and the test kit. `Input` is its parameters as a configuration gives them. */
export interface Policy<Input = never> extends Declaration {
  /** The JSON Schema of its parameters. */
  readonly schema: z.core.JSONSchema.BaseSchema;
  /** Throws if the parameters are refused. */
  readonly configure: (params: Input) => Configured;
}

/** Makes a policy. The types of the parameters and the event follow from `params` and `phases`. */
export function definePolicy<P extends Phase, Shape extends z.ZodRawShape = Record<never, never>>(
  definition: Definition<Shape, P>,
): Policy<z.input<Params<Shape>>> {
  const { name, description, phases, always, objectsOnly, masks, reusable, needs } = definition;
  const declaration = { name, description, phases, always, objectsOnly, masks, reusable, needs };
  const parser = z.strictObject(definition.params ?? {}) as Params<Shape>;
  return {
    ...declaration,
    schema: jsonSchema(name, parser.describe(description)),
    configure(given) {
      const params = accepted(parser.safeParse(given), "The parameters are not valid");
      settled("check", definition.check?.(params));
      return {
        evaluate: (event) => toVerdict(settled("evaluate", definition.evaluate(params, event as Event<P>))),
        migrate: (stored) => settled("migrate", definition.migrate?.(params, stored)),
      };
    },
  };
}

function jsonSchema(name: string, parser: z.ZodType): z.core.JSONSchema.BaseSchema {
  return z.toJSONSchema(parser, {
    io: "input",
    override({ jsonSchema: part }) {
      if (part.properties && part.additionalProperties === undefined) {
        throw new TypeError(
          `A parameter of ${name} is a z.object, which would drop a misspelt key in silence. ` +
            "Use z.strictObject, or z.looseObject.",
        );
      }
    },
  });
}

/** Nothing awaits a promise, so an `async` function's refusal would be lost. */
function settled<T>(name: string, result: T): T {
  if (result instanceof Promise) {
    throw new TypeError(`${name} returned a promise. Remove \`async\`: llm and http block, and need no await.`);
  }
  return result;
}
