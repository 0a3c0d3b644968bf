# The quick start. Only the model is scripted: the tools, the sandbox and the policies are real.
llm:
  providers:
    - {id: demo, kind: script, script: replies.yaml}
  default_model: demo/script
  model_catalog:
    overrides:
      demo/script: {cost_input_per_mtok: 3, cost_output_per_mtok: 15}

agent:
  default: builtin

# Built from examples/policies/protected-files.
policy_modules: [protected_files.wasm]

policies:
  keep_tests:
    handler: example.protected_files
    factory_params: {names: [test.sh]}
  approve_tests:
    handler: access.commands
    factory_params: {ask: [sh test.sh]}
  budget:
    handler: cost.cost_budget
    factory_params: {max_cost_usd: 0.25}
