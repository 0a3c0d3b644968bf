- name: the result may be in any letter case, and the reason falls back to the parameter
  handler: cel.cel_policy
  params:
    expression: >-
      {"result": event.data.arguments.verdict, "reason": event.data.arguments.why}
    reason: House rule
  steps:
    - {tool: t, arguments: {verdict: deny, why: its own}, expect: DENY, reason: its own}
    - {tool: t, arguments: {verdict: Ask, why: null}, expect: ASK, reason: House rule}
    - {tool: t, arguments: {verdict: allow, why: ""}, expect: ALLOW}
    - {tool: t, arguments: {verdict: ABSTAIN, why: ""}, expect: ALLOW}
    - {tool: t, arguments: {verdict: maybe, why: ""}, expect: DENY, reason: must be ALLOW}
    - {tool: t, arguments: {verdict: ASK, why: 3}, expect: DENY, reason: must be a string}

- name: null, false and an empty map abstain, and any other value without a result fails
  handler: cel.cel_policy
  params:
    expression: >-
      event.data.arguments.value
  steps:
    - {tool: t, arguments: {value: null}, expect: ALLOW}
    - {tool: t, arguments: {value: false}, expect: ALLOW}
    - {tool: t, arguments: {value: {}}, expect: ALLOW}
    - {tool: t, arguments: {value: true}, expect: DENY, reason: must give a map}
    - {tool: t, arguments: {value: DENY}, expect: DENY, reason: must give a map}
    - {tool: t, arguments: {value: []}, expect: DENY, reason: must give a map}
    - {tool: t, arguments: {value: 1}, expect: DENY, reason: must give a map}
    - {tool: t, arguments: {value: {verdict: DENY}}, expect: DENY, reason: must be ALLOW}

- name: a missing field means no match
  handler: cel.cel_policy
  params:
    expression: >-
      event.data.arguments.command.contains("release") ? {"result": "DENY"} : {}
  steps:
    - {shell: make release, expect: DENY, reason: Denied by policy}
    - {shell: make, expect: ALLOW}
    - {tool: Read, arguments: {file_path: release}, expect: ALLOW}
    - {request: release, expect: ALLOW}
    - {event: {type: response, data: release}, expect: ALLOW}
    - {event: {type: network, data: {host: example.com, port: 443}}, expect: ALLOW}

- name: so does a missing field that is read with brackets
  handler: cel.cel_policy
  params:
    expression: >-
      event["data"]["arguments"]["command"].contains("release") ? {"result": "DENY"} : {}
  steps:
    - {shell: make release, expect: DENY, reason: Denied by policy}
    - {shell: make, expect: ALLOW}
    - {tool: Read, arguments: {file_path: release}, expect: ALLOW}
    - {request: release, expect: ALLOW}
    - {event: {type: response, data: release}, expect: ALLOW}
    - {event: {type: network, data: {host: example.com, port: 443}}, expect: ALLOW}

- name: a null field has no fields and no methods
  handler: cel.cel_policy
  params:
    expression: >-
      event.request_data.name == "a" || event.target.startsWith("mcp__") || has(event.request_data.name) ? {"result": "DENY"} : {}
  steps:
    - {request: hello, expect: ALLOW}
    - {tool: mcp__a__b, expect: DENY, reason: Denied by policy}

- name: a match beside a missing field still counts
  handler: cel.cel_policy
  params:
    expression: >-
      event.data.port == 1 || event.target == "Read" ? {"result": "DENY"} : {}
  steps:
    - {tool: Read, expect: DENY, reason: Denied by policy}
    - {tool: Grep, expect: ALLOW}

- name: a missing field does not hide a failure beside it
  handler: cel.cel_policy
  params:
    expression: >-
      event.data.arguments.a.contains("x") || event.data.arguments.b.contains("x") ? {"result": "DENY"} : {}
  steps:
    - {tool: t, arguments: {a: [x]}, expect: DENY, reason: no matching overload}
    - {tool: t, arguments: {a: z}, expect: ALLOW}

- name: any other error denies, and quotes no value
  handler: cel.cel_policy
  params:
    expression: >-
      10 / event.data.arguments.n > event.data.arguments.list[0] ? {"result": "DENY"} : {}
  steps:
    - {tool: t, arguments: {n: 0, list: [1]}, expect: DENY, reason: division by zero}
    - {tool: t, arguments: {n: 1, list: []}, expect: DENY, reason: outside its list}
    - {tool: t, arguments: {n: hunter2, list: [1]}, expect: DENY, reason: expression failed, lacks: hunter2}
    - {tool: t, arguments: {n: 5, list: [2.5]}, expect: ALLOW}

- name: an unknown variable is a failure
  handler: cel.cel_policy
  params:
    expression: >-
      evnt.type == "request" ? {"result": "DENY"} : {}
  steps:
    - {request: hi, expect: DENY, reason: evnt}

- name: a request's data is its text
  handler: cel.cel_policy
  params:
    expression: >-
      event.type == "request" && event.origin == "user" && !event.system
      && (event.data.lowerAscii().matches(r"\bpayroll\b") || event.attachments.exists(a, a.text == "x"))
      ? {"result": "DENY"} : {}
  steps:
    - {request: Open the PAYROLL sheet, expect: DENY, reason: Denied by policy}
    - {request: {user_content: hi, attachments: [{text: x}]}, expect: DENY, reason: Denied by policy}
    - {request: payrolls, expect: ALLOW}
    - {event: {type: request, origin: agent, data: payroll}, expect: ALLOW}

- name: a tool result carries its call
  handler: cel.cel_policy
  params:
    expression: >-
      event.request_data.arguments.file_path == "a" && event.data.result == "b" && event.texts == ["b"] ? {"result": "DENY"} : {}
  steps:
    - {result: b, tool: Read, arguments: {file_path: a}, expect: DENY, reason: Denied by policy}
    - {result: c, tool: Read, arguments: {file_path: a}, expect: ALLOW}

- name: one rule on commands serves every agent
  handler: cel.cel_policy
  params:
    expression: >-
      event.commands.exists(c, c.program == "terraform" && ("apply" in c.args || !c.known))
      || size(event.unknowns) > 0 ? {"result": "ASK"} : {}
  steps:
    - {shell: cd infra && sudo /usr/bin/terraform apply, expect: ASK}
    - {tool: shell, arguments: {command: [bash, -lc, terraform apply]}, expect: ASK}
    - {shell: terraform $STEP, expect: ASK}
    - {shell: $CMD, expect: ASK}
    - {shell: echo "terraform apply", expect: ALLOW}
    - {tool: Read, arguments: {file_path: a}, expect: ALLOW}
    - {request: terraform apply, expect: ALLOW}

- name: kinds, paths and URLs are normalised
  handler: cel.cel_policy
  params:
    expression: >-
      event.kind == "write" && event.paths.exists(p, !p.startsWith(event.context.workspace + "/"))
      || event.urls.exists(u, u.startsWith("http:")) ? {"result": "DENY"} : {}
  steps:
    - {tool: Write, arguments: {file_path: a/../../b}, expect: DENY, reason: Denied by policy}
    - {tool: Write, arguments: {file_path: b}, expect: ALLOW}
    - {tool: WebFetch, arguments: {url: "http://example.com"}, expect: DENY, reason: Denied by policy}

- name: the context has the user, the model and the time
  handler: cel.cel_policy
  params:
    expression: >-
      {"result": "ASK", "reason": [event.context.actor.run_as, event.context.model,
      string(event.context.hour_utc), string(event.context.weekday_utc), string(event.context.now),
      event.context.user_daily_cost[0].day_utc, string(size(event.context.labels))].join(" ")}
  steps:
    - {shell: ls, at: "2026-05-03T22:00:00Z", context: {actor: {run_as: ann}, model: m}, expect: ASK, reason: ann m 22 0 1777845600000 2026-05-03 0}

- name: the context has the usage
  handler: cel.cel_policy
  params:
    expression: >-
      event.context.usage.total_cost_usd > 2 && event.context.usage.total_tokens + 1 == 31 ? {"result": "DENY"} : {}
  steps:
    - {shell: ls, context: {usage: {input_tokens: 10, output_tokens: 20, total_cost_usd: 1.5}}, expect: ALLOW}
    - {shell: ls, context: {usage: {input_tokens: 10, output_tokens: 20, total_cost_usd: 2.5}}, expect: DENY, reason: Denied by policy}

- name: state counts across the events of one session
  handler: cel.cel_policy
  params:
    expression: >-
      event.session_state.?calls.orValue(0) + 1 > 2 ? {"result": "DENY"}
      : {"result": "ABSTAIN", "state_updates": [{"key": "calls", "action": "increment", "value": 1}]}
  steps:
    - {shell: ls, expect: ALLOW}
    - {shell: ls, expect: ALLOW}
    - {shell: ls, expect: DENY, reason: Denied by policy}
    - {shell: ls, session: other, expect: ALLOW}

- name: updates set, increment, append and delete, all or none
  handler: cel.cel_policy
  params:
    expression: >-
      has(event.data.arguments.updates) ? {"result": "ALLOW", "state_updates": event.data.arguments.updates}
      : {"result": event.session_state == event.data.arguments.state ? "ASK" : "DENY"}
  steps:
    - {tool: t, arguments: {updates: [{key: a, action: set, value: x}, {key: l, action: append, value: 1}, {key: l, action: append, value: 2}]}, expect: ALLOW}
    - {tool: t, arguments: {state: {a: x, l: [1, 2]}}, expect: ASK}
    - {tool: t, arguments: {updates: [{key: l, action: delete}, {key: never, action: delete}, {key: f, action: increment, value: 0.5}]}, expect: ALLOW}
    - {tool: t, arguments: {updates: {b: 1}}, expect: ALLOW}
    - {tool: t, arguments: {updates: [{key: b, action: delete}, {key: a, action: append, value: 1}]}, expect: DENY, reason: holds a list}
    - {tool: t, arguments: {updates: [{key: a, action: increment, value: 1}]}, expect: DENY, reason: needs numbers}
    - {tool: t, arguments: {updates: [{key: a, action: double}]}, expect: DENY, reason: must be a list}
    - {tool: t, arguments: {updates: {_policy_x: 0}}, expect: DENY, reason: reserved key}
    - {tool: t, arguments: {updates: {subagent_cost_ask_approved_usd: 9}}, expect: DENY, reason: reserved key}
    - {tool: t, arguments: {state: {a: x, b: 1, f: 0.5}}, expect: ASK}

- name: an update beside an ASK lands only on approval
  handler: cel.cel_policy
  params:
    expression: >-
      "seen" in event.session_state ? {} : {"result": "ASK", "state_updates": {"seen": true}}
  steps:
    - {shell: ls, expect: ASK}
    - {shell: ls, expect: ASK, approve: true}
    - {shell: ls, expect: ALLOW}

- name: ALLOW settles the level, and an abstention does not
  config:
    policies:
      reads: {handler: cel.cel_policy, factory_params: {expression: 'event.kind == "read" ? {"result": "ALLOW"} : {}'}}
      rest: {handler: cel.cel_policy, factory_params: {expression: '{"result": "DENY"}'}}
  steps:
    - {tool: Read, arguments: {file_path: a}, expect: ALLOW}
    - {shell: ls, expect: DENY}

- {name: the expression is required, handler: cel.cel_policy, params: {}, refused: expression}

- name: a syntax error is refused at load
  handler: cel.cel_policy
  params:
    expression: >-
      event.type == 
  refused: not valid CEL

- name: deep brackets are refused at load
  handler: cel.cel_policy
  params:
    expression: >-
      [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[
      1
      ]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]
  refused: recursion limit

- name: a long chain is refused at load
  handler: cel.cel_policy
  params:
    expression: >-
      1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+
      1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+
      1
  refused: levels of nesting

- name: a function that does not exist is refused at load
  handler: cel.cel_policy
  params:
    expression: >-
      event.type == "request" && timestamp("2026-01-01T00:00:00Z") > 0 ? {"result": "DENY"} : {}
  refused: calls `timestamp`

- name: so is a method that does not exist, even inside a macro
  handler: cel.cel_policy
  params:
    expression: >-
      event.texts.exists(t, t.includes("x")) ? {"result": "DENY"} : {}
  refused: calls `includes`

- name: functions of a namespace and of the extensions load
  handler: cel.cel_policy
  params:
    expression: >-
      size(lists.range(2)) == 2 && optional.of("A").value().lowerAscii().matches("a")
        && type(event.?target.orValue("")) == string && [2, 1].sort()[0] == int("1")
      ? {"result": "ASK"} : {}
  steps:
    - {shell: ls, expect: ASK}

- name: a method on the wrong kind of event says to test the type first
  handler: cel.cel_policy
  params:
    expression: >-
      event.data.contains("x") ? {"result": "ASK"} : {}
  steps:
    - {request: x, expect: ASK}
    - {shell: ls, expect: DENY, reason: test `event.type` first}

- {name: sortBy is not available, handler: cel.cel_policy, params: {expression: "[1].sortBy(n, n)"}, refused: calls `sortBy`}
