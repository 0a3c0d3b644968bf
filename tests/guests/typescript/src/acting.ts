import { allow, ask, context, definePolicy, deny, dollars, effects, log, State, type Verdict } from "#checkrein";
import * as z from "zod";

export const act = definePolicy({
  name: "guest.act",
  description: "Causes the effects that fit each phase.",
  phases: ["request", "tool_call", "llm_request", "turn_end"],
  params: { cap: dollars.prefault(5), model: z.string().default("small") },
  check({ model }) {
    if (model === "none") throw new Error("`none` is no model.\nName one.");
  },
  evaluate({ cap, model }, event) {
    log.debug(`judging ${event.phase}`);
    switch (event.phase) {
      case "request":
        if (context.labels().has("greeted")) return deny(`greeted: ${context.labels().get("greeted")}`);
        effects.setLabel("greeted", "once");
        effects.replaceText("colour", "color");
        return effects.remind("Be brief.");
      case "tool_call":
        effects.setArguments({ ...event.call.arguments, timeout: 5 });
        effects.permit();
        return allow();
      case "llm_request":
        effects.capSpend({ userSince: context.now() }, cap, model);
        effects.capSpend("tree", cap);
        return effects.setModel(model);
      case "turn_end":
        return event.data.round < 2 ? effects.anotherTurn("Go on.") : effects.stop("Enough.");
    }
  },
});

export const team = definePolicy({
  name: "guest.team",
  description: "Caps a team's spend, and denies each prompt with the count of the team's.",
  phases: ["request", "llm_request"],
  evaluate(_params, { phase }) {
    const [today, count] = [{ teamSince: context.now() }, new State("team", "count", z.int(), 0)];
    if (phase === "llm_request") {
      effects.capSpend(today, 5_000_000_000n);
      return count.clear();
    }
    count.set(count.get() + 1);
    const [teams, tokens] = [context.teams().join(" and "), context.spent(today).inputTokens];
    return deny(`${count.get()} for ${context.team()} of ${teams}, ${tokens} tokens`);
  },
});

export const hide = definePolicy({
  name: "guest.hide",
  description: "Masks one word, and denies a call in which it was restored.",
  phases: ["request", "tool_call"],
  masks: true,
  objectsOnly: true,
  evaluate(_params, event) {
    if (event.phase === "request") effects.mask("swordfish", "WORD");
    const [first] = event.restored;
    return first ? deny(`restored ${first.kind}`) : allow();
  },
});

export const keep = definePolicy({
  name: "guest.keep",
  description: "Keeps each prompt. It asks about `ask`, and forgets at `clear`.",
  phases: ["request"],
  params: { scope: z.enum(["session", "tree", "user", "server"]).default("session") },
  migrate(_params, { fromVersion, value }) {
    if (fromVersion === "0.0.1") return { prompts: [value] };
  },
  evaluate({ scope }, { data }) {
    const kept = new State(scope, "kept", z.object({ prompts: z.array(z.string()) }), { prompts: [] });
    if (data.user_content === "clear") return kept.clear();
    if (data.user_content === "show") return deny(`kept: ${kept.get().prompts.join()}.`);
    kept.set({ prompts: [...kept.get().prompts, data.user_content] });
    if (data.user_content === "ask") return ask("Keep it?");
  },
});

export const fail = definePolicy({
  name: "guest.fail",
  description: "Fails in the way that the prompt names.",
  phases: ["request"],
  evaluate(_params, { data }) {
    console.log(`asked to ${data.user_content}`);
    if (data.user_content === "throw")
      throw new RangeError("first line\nsecond line", { cause: new Error("the root") });
    if (data.user_content === "misfit") effects.permit();
    if (data.user_content === "promise") return Promise.resolve() as unknown as Verdict;
    if (data.user_content === "boolean") return true as unknown as Verdict;
  },
});
