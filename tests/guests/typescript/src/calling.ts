import { definePolicy, deny, http, llm, OutsideError } from "#checkrein";
import * as z from "zod";

export const consult = definePolicy({
  name: "guest.consult",
  description: "Denies with what a model says, as text and then as JSON.",
  phases: ["request"],
  needs: ["llm"],
  evaluate(_params, { data }) {
    const text = llm.complete("Answer.", data.user_content);
    const { risk } = llm.completeJson("Rate.", data.user_content, z.object({ risk: z.int() }));
    return deny(`${text}, risk ${risk}`);
  },
});

export const fetchPage = definePolicy({
  name: "guest.fetch",
  description: "Denies with the answer from a URL, or from the endpoint that the prompt names.",
  phases: ["request"],
  needs: ["http"],
  evaluate(_params, { data: { user_content: target } }) {
    if (target === "endpoint?") return deny(`endpoint: ${http.hasEndpoint("review")}`);
    try {
      const { status, body } = target.includes("://")
        ? http.send(target, { method: "POST", headers: { accept: "text/plain" }, body: "hello" })
        : http.post(target, "/judge", { hello: true }, 1000);
      return deny(`${status} ${body}`);
    } catch (error) {
      if (error instanceof OutsideError) return deny(`no answer: ${error.message}`);
      throw error;
    }
  },
});
