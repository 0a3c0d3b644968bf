- name: each threshold asks once for the whole tree, and the cap denies
  handler: cost.cost_budget
  params: {max_cost_usd: 9, ask_thresholds_usd: [6, 2, 4]}
  steps:
    - {shell: ls, session: root, context: {usage: {total_cost_usd: 1.99}}, expect: ALLOW}
    - {shell: ls, session: root, context: {usage: {total_cost_usd: 4.5}}, expect: ASK, reason: This session has spent $4.00 or more.}
    - {shell: ls, session: root, context: {usage: {total_cost_usd: 4.5}}, expect: ASK, approve: true}
    - {request: more, session: child, parent: root, context: {usage: {total_cost_usd: 5}}, expect: ALLOW}
    - {shell: ls, session: root, context: {usage: {total_cost_usd: 9}}, expect: DENY, reason: The session's budget of $9.00 is used up ($9.00 spent).}
    - {event: {type: llm_request, data: {model: m}}, session: root, context: {usage: {total_cost_usd: 9}}, expect: DENY}
    - {result: ok, tool: Read, session: root, context: {usage: {total_cost_usd: 9}}, expect: ALLOW}

- name: past the cap only a cheap, known model goes on
  handler: cost.cost_budget
  params: {max_cost_usd: 1, ask_thresholds_usd: null, expensive_models: [LARGE]}
  steps:
    - {shell: ls, context: {usage: {total_cost_usd: 1}}, expect: DENY}
    - {shell: ls, context: {usage: {total_cost_usd: 1}, model: acme-large-2}, expect: DENY, reason: cheaper model}
    - {shell: ls, context: {usage: {total_cost_usd: 1}, model: acme-small-2}, expect: ALLOW}

- name: an unpriced model asks once, and known spend is still capped
  handler: cost.cost_budget
  params: {max_cost_usd: 3}
  steps:
    - {shell: ls, context: {usage: {input_tokens: 50}}, expect: ASK, reason: no known price, approve: true}
    - {shell: ls, context: {usage: {input_tokens: 90}}, expect: ALLOW}
    - {shell: ls, context: {usage: {total_cost_usd: 3}}, expect: DENY}

- {name: a budget needs a cap or thresholds, handler: cost.cost_budget, params: {}, refused: max_cost_usd}
- {name: a cap must be positive, handler: cost.cost_budget, params: {max_cost_usd: 0}, refused: max_cost_usd}
- {name: a model's name cannot be empty, handler: cost.cost_budget, params: {max_cost_usd: 1, expensive_models: [""]}, refused: expensive_models}

- name: a daily approval holds in the user's other sessions until midnight
  handler: cost.user_daily_cost_budget
  params: {max_cost_usd: 20, ask_thresholds_usd: [10]}
  steps:
    - {shell: ls, session: a, at: "2027-05-12T08:00:00Z", context: {user_daily_cost: [{day_utc: "2027-05-12", cost_usd: 11}]}, expect: ASK, reason: $10.00 or more today, approve: true}
    - {shell: ls, session: b, at: "2027-05-12T23:59:59Z", context: {user_daily_cost: [{day_utc: "2027-05-12", cost_usd: 19}]}, expect: ALLOW}
    - {shell: ls, session: b, at: "2027-05-12T23:59:59Z", context: {user_daily_cost: [{day_utc: "2027-05-12", cost_usd: 20}]}, expect: DENY, reason: $20.00 for today}
    - {shell: ls, session: b, at: "2027-05-13T00:00:00Z", context: {user_daily_cost: [{day_utc: "2027-05-12", cost_usd: 20}]}, expect: ALLOW}
    - {shell: ls, session: b, at: "2027-05-13T09:00:00Z", context: {user_daily_cost: [{day_utc: "2027-05-13", cost_usd: 10}]}, expect: ASK}

- name: one user's approval is not another's
  handler: cost.user_daily_cost_budget
  params: {max_cost_usd: 20, ask_thresholds_usd: [10]}
  steps:
    - {shell: ls, session: a, at: "2027-05-12T08:00:00Z", context: {actor: {run_as: ann}, user_daily_cost: [&day {day_utc: "2027-05-12", cost_usd: 12}]}, expect: ASK, approve: true}
    - {shell: ls, session: b, at: "2027-05-12T08:00:00Z", context: {actor: {run_as: bob}, user_daily_cost: [*day]}, expect: ASK}

- name: approving an unpriced model covers one session and lifts no daily cap
  handler: cost.user_daily_cost_budget
  params: {max_cost_usd: 20}
  steps:
    - {shell: ls, session: a, context: {usage: {output_tokens: 7}}, expect: ASK, approve: true}
    - {shell: ls, session: b, context: {usage: {output_tokens: 7}}, expect: ASK}
    - {shell: ls, session: a, at: "2027-05-12T08:00:00Z", context: {usage: {output_tokens: 7}, user_daily_cost: [{day_utc: "2027-05-12", cost_usd: 21}]}, expect: DENY}

- name: a daily and a monthly budget keep their own days and approvals
  config:
    policies:
      daily: {handler: cost.user_daily_cost_budget, factory_params: {max_cost_usd: 20, ask_thresholds_usd: [5]}}
      monthly: {handler: cost.user_period_cost_budget, factory_params: {period: month, max_cost_usd: 90, ask_thresholds_usd: [50]}}
  steps:
    - {shell: ls, at: "2027-05-12T08:00:00Z", context: {user_daily_cost: [{day_utc: "2027-05-01", cost_usd: 60}, {day_utc: "2027-05-12", cost_usd: 1}]}, expect: ASK, reason: this month, lacks: today, approve: true}
    - {shell: ls, at: "2027-05-12T09:00:00Z", context: {user_daily_cost: [{day_utc: "2027-05-01", cost_usd: 60}, {day_utc: "2027-05-12", cost_usd: 6}]}, expect: ASK, reason: today, lacks: this month}
    - {shell: ls, at: "2027-05-13T09:00:00Z", context: {user_daily_cost: [{day_utc: "2027-05-01", cost_usd: 60}, {day_utc: "2027-05-12", cost_usd: 6}]}, expect: ALLOW}

- name: a week runs from Monday to Sunday
  handler: cost.user_period_cost_budget
  params: {period: week, max_cost_usd: 30}
  steps:
    - {shell: ls, at: "2027-05-16T23:59:59Z", context: {user_daily_cost: [{day_utc: "2027-05-09", cost_usd: 30}]}, expect: ALLOW}
    - {shell: ls, at: "2027-05-16T23:59:59Z", context: {user_daily_cost: [{day_utc: "2027-05-10", cost_usd: 30}]}, expect: DENY, reason: this week}
    - {shell: ls, at: "2027-05-17T00:00:00Z", context: {user_daily_cost: [{day_utc: "2027-05-16", cost_usd: 30}]}, expect: ALLOW}

- name: a month runs from its first day to its last
  handler: cost.user_period_cost_budget
  params: {period: month, max_cost_usd: 30}
  steps:
    - {shell: ls, at: "2027-02-28T23:59:59Z", context: {user_daily_cost: [{day_utc: "2027-01-31", cost_usd: 30}]}, expect: ALLOW}
    - {shell: ls, at: "2027-02-28T23:59:59Z", context: {user_daily_cost: [{day_utc: "2027-02-01", cost_usd: 30}]}, expect: DENY, reason: this month}
    - {shell: ls, at: "2027-03-01T00:00:00Z", context: {user_daily_cost: [{day_utc: "2027-02-28", cost_usd: 30}]}, expect: ALLOW}

- name: a quarter is three calendar months
  handler: cost.user_period_cost_budget
  params: {period: quarter, max_cost_usd: 30}
  steps:
    - {shell: ls, at: "2027-06-30T23:59:59Z", context: {user_daily_cost: [{day_utc: "2027-03-31", cost_usd: 30}]}, expect: ALLOW}
    - {shell: ls, at: "2027-06-30T23:59:59Z", context: {user_daily_cost: [{day_utc: "2027-04-01", cost_usd: 30}]}, expect: DENY, reason: this quarter}
    - {shell: ls, at: "2027-07-01T00:00:00Z", context: {user_daily_cost: [{day_utc: "2027-06-30", cost_usd: 30}]}, expect: ALLOW}

- name: a year starts in January
  handler: cost.user_period_cost_budget
  params: {period: year, max_cost_usd: 30}
  steps:
    - {shell: ls, at: "2027-12-31T23:59:59Z", context: {user_daily_cost: [{day_utc: "2027-01-01", cost_usd: 30}]}, expect: DENY, reason: this year}
    - {shell: ls, at: "2028-01-01T00:00:00Z", context: {user_daily_cost: [{day_utc: "2027-12-31", cost_usd: 30}]}, expect: ALLOW}

- {name: a daily budget needs a cap, handler: cost.user_daily_cost_budget, params: {ask_thresholds_usd: [1]}, refused: max_cost_usd}
- {name: a period must be given, handler: cost.user_period_cost_budget, params: {max_cost_usd: 1}, refused: period}
- {name: an unknown period is refused, handler: cost.user_period_cost_budget, params: {period: hour, max_cost_usd: 1}, refused: period}
- {name: thresholds lie below the cap, handler: cost.user_period_cost_budget, params: {period: day, max_cost_usd: 1, ask_thresholds_usd: [1]}, refused: ask_thresholds_usd}

- name: a sub-agent's cap asks, and an approval lifts it for good
  handler: cost.subagent_cost_budget
  params: {max_cost_usd: 4, ask_thresholds_usd: [2]}
  steps:
    - {shell: ls, context: {usage: {total_cost_usd: 50}, subtree_usage: {total_cost_usd: 1}}, expect: ALLOW}
    - {shell: ls, context: {subtree_usage: {total_cost_usd: 2}}, expect: ASK, reason: $2.00 or more}
    - {shell: ls, context: {subtree_usage: {total_cost_usd: 4}}, expect: ASK, reason: budget of $4.00 is used up}
    - {shell: ls, context: {subtree_usage: {total_cost_usd: 4.5}}, expect: ASK, approve: true}
    - {shell: ls, context: {subtree_usage: {total_cost_usd: 40}}, expect: ALLOW}

- name: with a list of models, a sub-agent's cap denies them
  handler: cost.subagent_cost_budget
  params: {max_cost_usd: 4, expensive_models: [large]}
  steps:
    - {shell: ls, context: {subtree_usage: {total_cost_usd: 4}, model: acme-large}, expect: DENY}
    - {shell: ls, context: {subtree_usage: {total_cost_usd: 4}, model: acme-small}, expect: ALLOW}

- name: sibling sub-agents have a budget and approvals each
  handler: cost.subagent_cost_budget
  params: {max_cost_usd: 4}
  steps:
    - {shell: ls, session: root, expect: ALLOW}
    - {shell: ls, session: a, parent: root, context: {subtree_usage: {total_cost_usd: 5}}, expect: ASK, approve: true}
    - {shell: ls, session: b, parent: root, context: {subtree_usage: {total_cost_usd: 3}}, expect: ALLOW}
    - {shell: ls, session: b, context: {subtree_usage: {total_cost_usd: 4}}, expect: ASK}
    - {shell: ls, session: a, context: {subtree_usage: {total_cost_usd: 6}}, expect: ALLOW}

- name: a sub-agent's descendants draw on its budget and share its approval
  handler: cost.cost_budget
  params: {max_cost_usd: 100}
  steps:
    - {shell: ls, session: root, context: {subtree_usage: {total_cost_usd: 30}}, expect: ALLOW}
    - shell: ls
      session: child
      parent: root
      policies: {budget: {handler: cost.subagent_cost_budget, factory_params: {max_cost_usd: 4}}}
      context: {subtree_usage: {total_cost_usd: 2}}
      expect: ALLOW
    - {shell: ls, session: first, parent: child, context: {subtree_usage: {total_cost_usd: 1}}, expect: ALLOW}
    - {shell: ls, session: first, context: {subtree_usage: {total_cost_usd: 1.5}}, expect: ALLOW}
    - {shell: ls, session: second, parent: child, context: {subtree_usage: {total_cost_usd: 4}}, expect: ASK, approve: true}
    - {shell: ls, session: child, context: {subtree_usage: {total_cost_usd: 4}}, expect: ALLOW}

- {name: a sub-agent's budget needs a cap or thresholds, handler: cost.subagent_cost_budget, params: {}, refused: max_cost_usd}

- name: a model with an empty name counts as expensive
  handler: cost.cost_budget
  params: {max_cost_usd: 4, expensive_models: [large]}
  steps:
    - {shell: ls, context: {usage: {total_cost_usd: 4}, model: ""}, expect: DENY}
    - {shell: ls, context: {usage: {total_cost_usd: 4}, model: " "}, expect: DENY}
    - {shell: ls, context: {usage: {total_cost_usd: 4}, model: acme-small}, expect: ALLOW}

- name: a model with no price raises no question
  config:
    llm: {providers: [{id: a, kind: anthropic}]}
    policies: {p: {handler: cost.cost_budget, factory_params: {max_cost_usd: 3}}}
  steps:
    - {event: {type: llm_request, data: {model: claude-haiku-4-5, input_tokens: 9}}, expect: ALLOW}
    - {event: {type: llm_request, data: {model: acme, input_tokens: 9}}, expect: ALLOW}

- name: a free model still works when the cap is spent
  config:
    llm:
      providers: [{id: a, kind: anthropic}]
      model_catalog: {overrides: {gift: {cost_input_per_mtok: 0, cost_output_per_mtok: 0}}}
    policies: {p: {handler: cost.cost_budget, factory_params: {max_cost_usd: 3}}}
  steps:
    - {event: {type: llm_request, data: {model: acme}}, context: &spent {usage: {total_cost_usd: 3}}, expect: DENY}
    - {event: {type: llm_request, data: {model: gift}}, context: *spent, expect: ALLOW}
    - {shell: ls, context: {usage: {total_cost_usd: 3}, model: gift}, expect: ALLOW}

- name: a sub-agent's cap asks before the call that it cannot cover
  config:
    llm: {providers: [{id: a, kind: anthropic}]}
    policies: {p: {handler: cost.subagent_cost_budget, factory_params: {max_cost_usd: 4}}}
  steps:
    - {event: &call {type: llm_request, data: {model: claude-haiku-4-5, input_tokens: 100000, max_output_tokens: 64000}}, context: {subtree_usage: {total_cost_usd: 3.89}}, expect: ALLOW}
    - {shell: ls, context: {subtree_usage: {total_cost_usd: 3.9}}, expect: ALLOW}
    - {event: *call, context: {subtree_usage: {total_cost_usd: 3.9}}, expect: ASK, reason: cannot cover, approve: true}
    - {event: *call, context: {subtree_usage: {total_cost_usd: 9}}, expect: ALLOW}

- name: at the cap, model calls go to the cheaper model and the work goes on
  handler: cost.cost_budget
  params: {max_cost_usd: 2, downgrade_to: small}
  steps:
    - {event: &large {type: llm_request, data: {model: large}}, context: {usage: {total_cost_usd: 1.9}}, expect: ALLOW, model: large}
    - {event: *large, context: &spent {usage: {total_cost_usd: 2}}, expect: ALLOW, model: small}
    - {event: {type: llm_request, data: {model: small}}, context: *spent, expect: ALLOW, model: small}
    - {shell: ls, context: *spent, expect: ALLOW}
    - {request: more, context: *spent, expect: ALLOW}

- name: with a list of models, only those are moved
  handler: cost.user_daily_cost_budget
  params: {max_cost_usd: 2, expensive_models: [large], downgrade_to: large-mini}
  steps:
    - &moved {event: *large, at: "2027-05-12T08:00:00Z", context: {user_daily_cost: [*day]}, expect: ALLOW, model: large-mini}
    - {<<: *moved, event: {type: llm_request, data: {model: medium}}, model: medium}

- {name: a downgrade needs a cap, handler: cost.cost_budget, params: {ask_thresholds_usd: [1], downgrade_to: small}, refused: max_cost_usd}
- {name: a downgrade needs a model, handler: cost.cost_budget, params: {max_cost_usd: 1, downgrade_to: local/}, refused: downgrade_to}
