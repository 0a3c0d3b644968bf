// The exports of a component. Only a build can import this: Node has none of the host's interfaces.

// oxlint-disable-next-line typescript/triple-slash-reference -- ambient modules cannot be imported
/// <reference path="./imports.d.ts" />

import { debug } from "checkrein:plugin/log@1.1.0";
import { Handler } from "checkrein:plugin/registry@1.1.0";

import { withHost } from "../host.ts";
import { logTo } from "../log.ts";
import type { Configured, Policy } from "../policy.ts";
import { currentEvent } from "./event.ts";
import { reporting } from "./failure.ts";
import { own, releaseHandles } from "./handles.ts";
import { componentHost } from "./host.ts";

/**
 * Makes the exports of a component that holds these policies. `version` is recorded with each
 * value that they store.
 */
export function component(version: string, policies: readonly Policy[]) {
  logTo((message) => debug(message));
  let configured: Configured | undefined;
  const active = () => {
    if (!configured) throw new Error("The policy was not configured.");
    return configured;
  };

  const judge = {
    describe(): void {
      for (const policy of policies) declare(policy, version);
      releaseHandles();
    },

    configure: reporting((handler: string, params: string) => {
      const policy = policies.find(({ name }) => name === handler);
      if (!policy) throw new Error(`This component has no policy named ${handler}.`);
      configured = policy.configure(JSON.parse(params) as never);
    }),

    evaluate: reporting(() => {
      try {
        const verdict = withHost(componentHost, () => active().evaluate(currentEvent()));
        return "reason" in verdict ? { tag: verdict.decision, val: verdict.reason } : { tag: verdict.decision };
      } finally {
        releaseHandles();
      }
    }),
  };

  const migration = {
    migrate: reporting((_handler: string, fromVersion: string, key: string, bytes: Uint8Array) => {
      const value = active().migrate({ fromVersion, key, value: JSON.parse(new TextDecoder().decode(bytes)) });
      return value === undefined ? undefined : new TextEncoder().encode(JSON.stringify(value));
    }),
  };

  return { judge, migration };
}

function declare(policy: Policy, version: string): void {
  const handler = own(new Handler(policy.name, version, policy.description));
  handler.paramsSchema(JSON.stringify(policy.schema));
  for (const phase of policy.phases) handler.phase(phase);
  for (const capability of policy.needs ?? []) handler.needs(capability);
  if (policy.always) handler.always();
  if (policy.objectsOnly) handler.objectsOnly();
  if (policy.masks) handler.masks();
  if (policy.reusable) handler.reusable();
}
