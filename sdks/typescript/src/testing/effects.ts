import type { Effects } from "../effects.ts";
import type { Phase } from "../event.ts";

/** One call of `effects`: its name and then its arguments, such as `["remind", "Be brief."]`. */
export type Effect = { [Name in keyof Effects]: [Name, ...Parameters<Effects[Name]>] }[keyof Effects];

/** The phases of the effects that do not fit every one. */
const FITS: { [Name in keyof Effects]?: Phase[] } = {
  replaceText: ["request", "response", "tool_call", "tool_result", "turn_end"],
  mask: ["request", "tool_result"],
  setArguments: ["tool_call", "agent_start"],
  setModel: ["llm_request"],
  capSpend: ["llm_request"],
  anotherTurn: ["response", "turn_end"],
  permit: ["tool_call"],
  refuseFile: ["file_change"],
};

/** Effects that are recorded, and refused where the host refuses them. */
export function recordedEffects(
  phase: Phase,
  masks: boolean,
  record: Effect[],
  trap: (message: string) => never,
): Effects {
  const add = (...effect: Effect) => {
    const [name] = effect;
    const phases = FITS[name];
    if (phases && !phases.includes(phase)) {
      trap(`effects.${name} cannot be used on a \`${phase}\` event. It is for ${phases.join(", ")}.`);
    }
    record.push(effect);
  };
  return {
    setLabel: (key, value) => add("setLabel", key, value),
    replaceText(find, replacement) {
      if (!find) trap("effects.replaceText was given nothing to find.");
      add("replaceText", find, replacement);
    },
    mask(original, kind) {
      if (!masks) trap("effects.mask is only for a policy that declares `masks: true`.");
      if (!original || Buffer.byteLength(original) > 16_384) trap("effects.mask takes a text of 1 to 16,384 bytes.");
      if (!/^[A-Z][A-Z\d_]{0,31}$/.test(kind)) {
        trap("The kind of a mask has 1 to 32 capital letters, digits and `_`, and begins with a letter.");
      }
      add("mask", original, kind);
    },
    setArguments: (replacement) => add("setArguments", replacement),
    setModel(model) {
      if (!model) trap("effects.setModel was given no name.");
      add("setModel", model);
    },
    capSpend: (account, limit, otherwise) =>
      otherwise === undefined ? add("capSpend", account, limit) : add("capSpend", account, limit, otherwise),
    remind: (text) => add("remind", text),
    anotherTurn: (prompt) => add("anotherTurn", prompt),
    permit: () => add("permit"),
    approvalScope: (words) => add("approvalScope", words),
    refuseFile: (path) => add("refuseFile", path),
    stop: (reason) => add("stop", reason),
    gauge: (...figure) => add("gauge", ...figure),
  };
}
