- name: the call limit is per session and never resets
  handler: safety.max_tool_calls_per_session
  params: {limit: 1}
  steps:
    - {shell: pwd, expect: ALLOW, session: a}
    - {request: again, expect: ALLOW, session: a}
    - {shell: pwd, expect: DENY, reason: limit of 1, session: a}
    - {shell: pwd, expect: ALLOW, session: b, parent: a}

- name: only the listed kinds of OS tool ask, with a short preview
  handler: safety.ask_on_os_tools
  params: {kinds: [shell, write]}
  steps:
    - {shell: make, expect: ASK, reason: "Running a command needs approval: make"}
    - {tool: write_file, arguments: {path: a, content: b}, expect: ASK, reason: /work/a}
    - {tool: Read, arguments: {file_path: a}, expect: ALLOW}
    - shell: echo one two three four five six seven eight nine ten eleven twelve thirteen fourteen last
      expect: ASK
      lacks: last

- name: the rate window slides, and denied calls do not count
  handler: safety.rate_limit
  params: {limit: 2, window_seconds: 60}
  steps:
    - {shell: ls, at: "2027-01-05T09:00:00Z", expect: ALLOW}
    - {shell: ls, at: "2027-01-05T09:00:40Z", expect: ALLOW}
    - {shell: ls, at: "2027-01-05T09:00:45Z", expect: DENY, reason: Retry in 15 s}
    - {shell: ls, at: "2027-01-05T09:00:59.900Z", expect: DENY, reason: Retry in 1 s}
    - {shell: ls, at: "2027-01-05T09:01:00Z", expect: ALLOW}
    - {shell: ls, at: "2027-01-05T09:01:01Z", expect: DENY, reason: Retry in 39 s}
    - {shell: ls, at: "2027-01-05T09:01:01Z", expect: ALLOW, session: other}

- name: a clock that steps back frees no calls
  handler: safety.rate_limit
  params: {limit: 2, window_seconds: 60}
  steps:
    - {shell: ls, at: "2027-01-05T09:00:30Z", expect: ALLOW}
    - {shell: ls, at: "2027-01-05T09:00:10Z", expect: ALLOW}
    - {shell: ls, at: "2027-01-05T09:00:20Z", expect: DENY, reason: Retry in 50 s}

- name: a clock that is put far back keeps a limit shut for one window, and no longer
  handler: safety.rate_limit
  params: {limit: 1, window_seconds: 60}
  steps:
    - {shell: ls, at: "2027-01-05T09:00:00Z", expect: ALLOW}
    - {shell: ls, at: "2027-01-04T09:00:00Z", expect: DENY, reason: Retry in 60 s}
    - {shell: ls, at: "2027-01-04T09:01:00Z", expect: ALLOW}

- name: tools and kinds share one allowance, and other calls are free
  handler: safety.rate_limit
  params: {limit: 3, window_seconds: 3600, tools: [deploy, "mcp__jira__*"], kinds: [shell]}
  steps:
    - {tool: deploy, expect: ALLOW}
    - {tool: deploy_status, expect: ALLOW}
    - {tool: mcp__jira__comment, expect: ALLOW}
    - {tool: terminal, arguments: {command: ls}, expect: ALLOW}
    - {shell: ls, expect: DENY}
    - {tool: mcp__jira__search, expect: DENY}
    - {tool: Read, arguments: {file_path: a}, expect: ALLOW}

- name: a rate per user spans that user's sessions
  handler: safety.rate_limit
  params: {limit: 1, window_seconds: 3600, per: user}
  steps:
    - {shell: ls, session: a, context: {actor: {run_as: ann}}, expect: ALLOW}
    - {shell: ls, session: b, context: {actor: {run_as: ann}}, expect: DENY, reason: This user}
    - {shell: ls, session: c, context: {actor: {run_as: bob}}, expect: ALLOW}

- {name: a rate needs a window, handler: safety.rate_limit, params: {limit: 1}, refused: window_seconds}
- {name: a rate of zero is refused, handler: safety.rate_limit, params: {limit: 0, window_seconds: 1}, refused: limit}
- {name: an unknown kind is refused, handler: safety.rate_limit, params: {limit: 1, window_seconds: 1, kinds: [web]}, refused: kinds}
- {name: an unknown holder is refused, handler: safety.rate_limit, params: {limit: 1, window_seconds: 1, per: team}, refused: per}

- name: alternating calls are a loop, and an approval covers one repeat
  handler: safety.detect_loop
  steps:
    - {tool: a, arguments: {x: {p: 1, q: 2}}, expect: ALLOW}
    - {tool: b, expect: ALLOW}
    - {tool: a, arguments: {x: {q: 2, p: 1}}, expect: ALLOW}
    - {event: {type: response, data: One more try.}, expect: ALLOW}
    - {tool: b, expect: ALLOW}
    - {tool: a, arguments: {x: {p: 1, q: 2}}, expect: ASK, reason: loop, approve: true}
    - {tool: a, arguments: {x: {p: 1, q: 2}}, expect: ASK}
    - {tool: a, arguments: {x: {p: 1, q: 3}}, expect: ALLOW}

- name: calls that have left the window are forgotten
  handler: safety.detect_loop
  params: {window: 2, threshold: 2}
  steps:
    - {tool: a, expect: ALLOW}
    - {tool: b, expect: ALLOW}
    - {tool: a, expect: ALLOW}
    - {tool: a, expect: ASK}

- name: a window and a threshold below one count as one
  handler: safety.detect_loop
  params: {window: -4, threshold: 0}
  steps:
    - {tool: a, expect: ASK}

- name: offering a provider's tool again is no loop
  handler: safety.detect_loop
  params: {threshold: 2}
  steps:
    - &offer {event: {type: tool_call, data: {name: web_search, arguments: {}, provider_side: true}}, expect: ALLOW}
    - *offer

- name: a blocked skill is denied however it is reached
  handler: safety.block_skills
  params: {blocked: [Ship, "billing:refund"]}
  steps:
    - {tool: Skill, arguments: {skill: ship}, expect: DENY, reason: ship is blocked}
    - {tool: Skill, arguments: {skill: " /SHIP"}, expect: DENY}
    - {tool: skill, arguments: {name: "ops:ship"}, expect: DENY}
    - {tool: mcp__host__load_skill, arguments: {name: refund}, expect: DENY}
    - {tool: read_skill_file, arguments: {skill_name: "billing:refund", path: a}, expect: DENY}
    - {request: "/ship to staging", expect: DENY}
    - {tool: Skill, arguments: {skill: "shop:refund"}, expect: ALLOW}
    - {tool: Skill, arguments: {skill: worship}, expect: ALLOW}
    - {tool: Skill, expect: ALLOW}
    - {tool: create_branch, arguments: {name: ship}, expect: ALLOW}
    - {request: "explain /ship", expect: ALLOW}
    - {request: "/", expect: ALLOW}

- {name: the blocked skills must be given, handler: safety.block_skills, params: {}, refused: blocked}

- name: the sandbox is overlaid at the start of a run, and strange keys are dropped
  handler: safety.enforce_sandbox
  params: {allow_network: false, write_paths: [src, {path: vendor, copy_on_write: true}], read_paths: null}
  steps:
    - event:
        type: agent_start
        data: &start
          name: sys_agent_start
          arguments: {agent: a, sandbox: {type: none, read_paths: [/opt], write_paths: ["."], odd: 1}}
      expect: ALLOW
      data: &overlaid
        name: sys_agent_start
        arguments:
          agent: a
          sandbox:
            type: linux_bwrap
            allow_network: false
            read_paths: [/opt]
            write_paths: [src, {path: vendor, copy_on_write: true}]
    - {event: {type: tool_call, data: *start}, expect: ALLOW, data: *overlaid}
    - {tool: sys_agent_start, expect: ALLOW}
    - {shell: ls, expect: ALLOW, data: null}

- {name: an unknown sandbox is refused, handler: safety.enforce_sandbox, params: {sandbox_type: jail}, refused: sandbox_type}
- {name: a write path needs its path, handler: safety.enforce_sandbox, params: {write_paths: [{copy_on_write: true}]}, refused: "`path`"}

- name: personal data is denied and never quoted
  handler: safety.deny_pii_in_llm_request
  steps:
    - {request: "SSN:219-09-9999.", expect: DENY, reason: social security, lacks: "9999"}
    - {request: "pay with 5555-5555-5555-4444", expect: DENY, reason: credit card, lacks: "4444"}
    - {request: "3782 822463 10005", expect: DENY, reason: credit card}
    - {request: "row 17 4242 4242 4242 4242 12 29", expect: DENY, reason: credit card}
    - {request: "42 42 42 42 42 42 42 42", expect: DENY, reason: credit card}
    - {request: "card=6011111111111117&x", expect: DENY, reason: credit card}
    - {request: "<Kim.Lee+x@mail.example.org>.", expect: DENY, reason: email, lacks: Kim}
    - {request: "kim@example.org:hunter2", expect: DENY, reason: email}
    - {request: "call (415) 555-0199", expect: DENY, reason: phone, lacks: "0199"}
    - {request: "1-800-555-0199", expect: DENY, reason: phone}
    - {request: "415.555.0199", expect: DENY, reason: phone}
    - {request: "+1 (415) 555-0199", expect: DENY, reason: phone}
    - {request: "电话+8613800138000。", expect: DENY, reason: phone}
    - {request: "07700 900123", expect: DENY, reason: phone}
    - {request: "03-5550-0199", expect: DENY, reason: phone}
    - {request: "06 39 98 12 34", expect: DENY, reason: phone}
    - {event: {type: request, data: {user_content: see, attachments: [{text: kim@example.org}]}}, expect: DENY}
    - {event: {type: llm_request, data: {model: m, last_user_message: 219-09-9999}}, expect: DENY}
    - {shell: echo kim@example.org, expect: ALLOW}
    - {result: kim@example.org, tool: Read, expect: ALLOW}

- name: technical text is not personal data
  handler: safety.deny_pii_in_llm_request
  steps:
    - {request: "git clone git@github.com:acme/app.git", expect: ALLOW}
    - {request: "ssh://ci@build.example.org/repo and ci@build.example.org:/srv", expect: ALLOW}
    - {request: "logo@2x.png, react@18.2.0, @types/node, noreply@example.org", expect: ALLOW}
    - {request: "at 1798761600004 ms, or 1798761600000000006 ns", expect: ALLOW}
    - {request: "4242 4242 4242 4241", expect: ALLOW}
    - {request: "claude-sonnet-4-5-20250929 and gpt-4o-2024-08-06", expect: ALLOW}
    - {request: "00000000-0000-4000-8000-012345678901", expect: ALLOW}
    - {request: "127.0.0.1, 192.168.100.200:8080", expect: ALLOW}
    - {request: "2027-01-05 09:00:00 +0100, 01-05-2027", expect: ALLOW}
    - {request: "+2027-01-05 released\n+3.14159265", expect: ALLOW}
    - {request: "0.4242424242424242 and id_4242424242424242", expect: ALLOW}
    - {request: "4 2 4 2 4 2 4 2 4 2 4 2 4 2 4 2 4 2 4 2 4 2", expect: ALLOW}
    - {request: "@ + ( (1 +1 é@é.", expect: ALLOW}

- name: only the chosen kinds of personal data ask
  handler: safety.deny_pii_in_llm_request
  params: {pii_types: [phone, passport], action: ASK}
  steps:
    - {request: 415-555-0199, expect: ASK}
    - {request: kim@example.org 019-09-9999, expect: ALLOW}

- name: an action other than ASK in capitals denies
  handler: safety.deny_pii_in_llm_request
  params: {pii_types: null, action: ask}
  steps:
    - {request: kim@example.org, expect: DENY}

- {name: a filter that would find nothing is refused, handler: safety.deny_pii_in_llm_request, params: {pii_types: [emial]}, refused: pii_types}

- name: adding a policy asks, even after an ALLOW
  config:
    policies:
      open: {handler: function.make_fixed_action_callable}
      gate: {handler: safety.ask_on_add_policy}
  steps:
    - {tool: sys_add_policy, arguments: {name: cap, handler: cost.cost_budget}, expect: ASK, reason: "cap, handler: cost.cost_budget"}
    - {tool: sys_add_policy, arguments: {factory_params: {max_cost_usd: 5}}, expect: ASK, reason: 'parameters: {"max_cost_usd":5}'}
    - {tool: mcp__host__sys_add_policy, expect: ASK}
    - {tool: sys_policy_registry, expect: ALLOW}

- name: creating or changing a scheduled task asks
  handler: safety.ask_on_scheduled_task_change
  steps:
    - {tool: sys_scheduled_task_create, expect: ASK, reason: Creating}
    - {tool: sys_scheduled_task_update, expect: ASK, reason: Changing}
    - {tool: sys_scheduled_task_list, expect: ALLOW}

- {name: a gate takes no parameters, handler: safety.ask_on_add_policy, params: {quiet: true}, refused: quiet}

- name: a fixed verdict needs both its phase and its tool
  handler: function.make_fixed_action_callable
  params: {action: Deny, reason: Not today., on_phases: [tool_call, request], on_tools: [deploy]}
  steps:
    - {tool: deploy, expect: DENY, reason: Not today.}
    - {tool: build, expect: ALLOW}
    - {result: done, tool: deploy, expect: ALLOW}
    - {request: deploy, expect: ALLOW}

- name: a fixed verdict sets labels that a later condition reads
  config:
    policies:
      mark:
        handler: function.make_fixed_action_callable
        factory_params: {on_tools: [WebFetch], set_labels: {browsed: "yes"}}
      hold:
        handler: function.make_fixed_action_callable
        factory_params: {action: ask, on_phases: [tool_call]}
        condition: {browsed: "yes"}
  steps:
    - {shell: ls, expect: ALLOW}
    - {tool: WebFetch, expect: ALLOW}
    - {shell: ls, expect: ASK}

- {name: an unknown action is refused, handler: function.make_fixed_action_callable, params: {action: block}, refused: action}
- {name: an unknown phase is refused, handler: function.make_fixed_action_callable, params: {on_phases: [tools]}, refused: on_phases}
