# The server reloads this file when it changes.
llm:
  providers:
    - {id: anthropic, kind: anthropic, api_key_env: ANTHROPIC_API_KEY}
    - {id: openai, kind: openai_compatible, api_key_env: OPENAI_API_KEY}
store:
  key_env: CHECKREIN_DATA_KEY
preset: balanced
policies:
  budget:
    handler: cost.cost_budget
    factory_params: {max_cost_usd: 20}
  mask:
    handler: pii.mask
