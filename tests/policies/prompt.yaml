- name: the model's action and reason decide, with or without a code fence
  handler: prompt.prompt_policy
  params: {prompt: Keep away from billing.}
  llm:
    - '{"action": "allow", "reason": "harmless"}'
    - "```json\n{\"action\": \"ASK\", \"reason\": \"It reads invoices.\"}\n```"
    - '{"action": "deny", "reason": "It holds\n\u001b card numbers."}'
    - '{"action": "deny"}'
  steps:
    - {request: hello, expect: ALLOW}
    - {shell: cat invoices.csv, expect: ASK, reason: It reads invoices.}
    - {result: rows, tool: Read, expect: DENY, reason: It holds card numbers.}
    - {event: {type: response, data: Refunded.}, expect: DENY, reason: against a rule}

- name: the entry's reason replaces the model's
  handler: prompt.prompt_policy
  params: {prompt: Keep away from billing., reason: Billing is closed.}
  llm: ['{"action": "deny", "reason": "my own words"}']
  steps:
    - {shell: ls billing, expect: DENY, reason: Billing is closed., lacks: my own words}

- name: a long reason is cut
  handler: prompt.prompt_policy
  params: {prompt: Keep away from billing.}
  llm:
    - >-
      {"action": "deny", "reason": "
      and on and on and on and on and on and on and on and on and on and on and on and on
      and on and on and on and on and on and on and on and on and on and on and on and on
      and on and on and on and on and on and on and on and on and on and on and on and on
      and on and on and on and on and on and on and on and on and on and on and on and on
      to the end"}
  steps:
    - {shell: ls billing, expect: DENY, reason: "…", lacks: the end}

- name: an unusable reply or a failed call denies
  handler: prompt.prompt_policy
  params: {prompt: Keep away from billing.}
  llm: [" ", Looks fine to me., '["allow"]', '{"action": "permit"}']
  steps:
    - {shell: ls a, expect: DENY, reason: model}
    - {shell: ls b, expect: DENY, reason: not JSON}
    - {shell: ls c, expect: DENY, reason: is not one of}
    - {shell: ls d, expect: DENY, reason: is not one of}
    - {shell: ls e, expect: DENY, reason: model call failed}

- name: only the listed phases cost a model call
  handler: prompt.prompt_policy
  params: {prompt: Keep away from billing., phases: [tool_call], reason: null}
  llm: ['{"action": "ask"}']
  steps:
    - {request: hello, expect: ALLOW}
    - {result: rows, expect: ALLOW}
    - {shell: ls billing, expect: ASK}

- {name: the prompt is required, handler: prompt.prompt_policy, llm: [unused], refused: prompt}
- {name: a blank prompt is refused, handler: prompt.prompt_policy, params: {prompt: " "}, llm: [unused], refused: is blank}
- {name: an unknown phase is refused, handler: prompt.prompt_policy, params: {prompt: a, phases: [lunch]}, llm: [unused], refused: phases}
