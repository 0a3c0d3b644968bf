// The lines that point each agent at this server.

import { copyable } from "../controls.js";
import { fill, h, prose } from "../dom.js";
import { labelled, select } from "../form.js";

const json = (value) => JSON.stringify(value, null, 2);
const exported = (variables) =>
  Object.entries(variables)
    .map(([name, value]) => `export ${name}=${value}`)
    .join("\n");

/** What clients call each wire. OpenAI's current models take tools only on Responses. */
const WIRES = {
  "OpenAI (Responses)": {
    type: "openai",
    npm: "@ai-sdk/openai",
    pi: "openai-responses",
    copilot: { COPILOT_PROVIDER_WIRE_API: "responses" },
  },
  "Anthropic (Messages)": { type: "anthropic", npm: "@ai-sdk/anthropic", pi: "anthropic-messages" },
  "Another (Chat Completions)": { type: "openai", npm: "@ai-sdk/openai-compatible", pi: "openai-completions" },
};

/** For each client, in turn: where some lines go, and the lines. A stream is held while a person decides, so waits are lifted. */
function clients(server, key, wire) {
  const [v1, day] = [`${server}/v1`, 86_400_000];
  const base = wire.type === "anthropic" ? server : v1;
  const openCode = (name) => [
    `Merge this into \`~/.config/${name}/${name}.json\`, with your model in the place of MODEL.`,
    json({
      provider: {
        checkrein: { npm: wire.npm, options: { baseURL: v1, apiKey: key }, models: { MODEL: {} } },
      },
      model: "checkrein/MODEL",
    }),
  ];
  const codex = [
    'model_provider = "checkrein"',
    "",
    "[model_providers.checkrein]",
    'name = "Checkrein"',
    `base_url = "${v1}"`,
    'env_key = "CHECKREIN_TOKEN"',
    'wire_api = "responses"',
    `stream_idle_timeout_ms = ${day}`,
  ];
  return {
    "Claude Code": ["Set these, and start `claude`.", exported({ ANTHROPIC_BASE_URL: server, ANTHROPIC_API_KEY: key })],
    Codex: [
      "Add this to `~/.codex/config.toml`, with its first line above any table.",
      codex.join("\n"),
      "Set this, and start `codex`.",
      exported({ CHECKREIN_TOKEN: key }),
    ],
    "Copilot CLI": [
      "Set these, with your model in the place of MODEL.",
      exported({
        COPILOT_PROVIDER_TYPE: wire.type,
        ...wire.copilot,
        COPILOT_PROVIDER_BASE_URL: base,
        COPILOT_PROVIDER_API_KEY: key,
        COPILOT_MODEL: "MODEL",
      }),
    ],
    "Gemini CLI": [
      "Merge this into `~/.gemini/settings.json`.",
      json({ security: { auth: { selectedType: "gemini-api-key" } } }),
      "Set these, and start `gemini`.",
      exported({ GOOGLE_GEMINI_BASE_URL: server, GEMINI_API_KEY: key }),
    ],
    Kilo: openCode("kilo"),
    OpenCode: openCode("opencode"),
    pi: [
      "Merge this into `~/.pi/agent/models.json`, with your model in the place of MODEL.",
      json({
        providers: { checkrein: { baseUrl: base, api: wire.pi, apiKey: key, models: [{ id: "MODEL" }] } },
      }),
    ],
    "Any OpenAI client": ["Set these.", exported({ OPENAI_BASE_URL: v1, OPENAI_API_KEY: key })],
    "An agent's hook": [
      "For an agent that cannot use the gateway. Save the key in `~/.checkrein-key`, and run this with the agent's name.",
      `checkrein hook claude-code --setup --server ${server} --token-file ~/.checkrein-key`,
    ],
  };
}

export function snippets({ role, token }) {
  const server = location.origin;
  const choices = (wire) =>
    ({
      agent: clients(server, token, WIRES[wire]),
      metrics: { Prometheus: ["Scrape this with the key as its bearer token.", `${server}/metrics`] },
    })[role] ?? {
      "The checkrein command": [
        "Set these for `checkrein run`, `approvals` and `sessions`. The key also signs in here.",
        exported({ CHECKREIN_SERVER: server, CHECKREIN_TOKEN: token }),
      ],
    };
  const [lines, wires] = [h("div.stack"), Object.keys(WIRES)];
  const show = () => {
    const parts = choices(wire.value)[choice.value];
    const differs = wires.some((other) => choices(other)[choice.value][1] !== parts[1]);
    fill(
      lines,
      differs && wireField,
      parts.map((text, index) => (index % 2 ? copyable(text) : h("p.help", prose(text)))),
    );
  };
  const choice = select(Object.keys(choices(wires[0])), "", { onchange: show });
  const wire = select(wires, "", { onchange: show });
  const wireField = labelled("The model's provider", "", wire);
  show();
  return [labelled("Use it with", "", choice), lines];
}
