# The server reloads this file when it changes.
store:
  key_env: CHECKREIN_DATA_KEY
policies:
  blast_radius:
    handler: orchestration.blast_radius
  budget:
    handler: cost.cost_budget
    factory_params: {max_cost_usd: 20}
  mask:
    handler: pii.mask
