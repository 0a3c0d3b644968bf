- name: each effect reaches the host
  handler: python.act
  steps:
    - {request: billing, expect: ALLOW, effects: [reminders]}
    - {event: {type: response, data: a colour}, expect: ALLOW, data: a color}
    - {shell: ls, expect: ALLOW, data: {name: Bash, arguments: {command: ls -a}}}
    - {tool: shell, arguments: {command: ls, read_roots: [/opt]}, expect: ALLOW, effects: [permit]}
    - {event: {type: llm_request, data: {model: large}}, expect: ALLOW, model: small}
    - {event: {type: turn_end, data: {answer: Done.}}, expect: ALLOW, effects: [another_turn]}
    - {event: {type: network, data: {host: example.com, port: 443}}, expect: DENY, reason: topic=billing, effects: [stop]}

- name: a policy that is declared to mask may do so
  handler: python.mask
  steps:
    - {request: Ship bluebird., expect: ALLOW}

- name: state is compact JSON, and a write beside an ASK lands only if it is approved
  handler: python.count
  steps:
    - {shell: ls, expect: ALLOW, state: {tally: {total: 1, tools: [Bash]}}}
    - {tool: Write, arguments: {file_path: a}, expect: ASK, reason: Call 2.}
    - {tool: Read, arguments: {file_path: a}, expect: ASK, reason: Call 2., approve: true}
    - {shell: ls, expect: ASK, reason: Call 3., state: {tally: {total: 2, tools: [Bash, Read]}}}
    - {shell: ls, session: other, expect: ALLOW}
    - {tool: Reset, arguments: {}, expect: ALLOW}
    - {shell: ls, expect: ALLOW}

- name: a wider scope is shared between sessions
  handler: python.count
  params: {scope: user}
  steps:
    - {shell: ls, expect: ALLOW}
    - {shell: ls, session: other, expect: ASK, reason: Call 2.}

- name: a model's answer is typed, and its failure can be caught
  handler: python.consult
  llm: ['{"safe": true}', '{"safe": false, "why": "It leaks."}', Fine.]
  steps:
    - {request: a, expect: ALLOW}
    - {request: b, expect: DENY, reason: It leaks.}
    - {request: c, expect: ASK, reason: does not fit the schema}

- name: a server's answer is read, and its failure can be caught
  handler: python.fetch
  http: [{url: "https://tickets.example.com/1", status: 201, body: '{"state": "open"}'}]
  steps:
    - {request: "https://tickets.example.com/1", expect: DENY, reason: status=201 state=open}
    - {request: "https://tickets.example.com/2", expect: ASK, reason: endpoint=False}
    - {request: absent, expect: DENY, reason: its entry does not grant}

- name: a mistake denies in one line, and the policy goes on working
  handler: python.fail
  steps:
    - {request: raise, expect: DENY, reason: "failed: ValueError: two lines."}
    - {request: typo, expect: DENY, reason: "failed: AttributeError: 'str' object has no attribute 'uper'"}
    - {request: library, expect: DENY, reason: "failed: JSONDecodeError"}
    - {request: date, expect: DENY, reason: "2026-03-10"}
    - {request: exit, expect: DENY, reason: "SystemExit: 3"}
    - {request: import, expect: DENY, reason: import it at the top}
    - {request: argument, expect: DENY, reason: is not a string}
    - {request: phase, expect: DENY, reason: cannot be used on a `request` event}
    - {request: verdict, expect: DENY, reason: is no verdict}
    - {request: none, expect: ALLOW}

- name: a team's members share its state
  handler: python.team
  steps:
    - request: a
      context: {actor: {run_as: ann, teams: [apps, search]}}
      expect: DENY
      reason: 1 for apps of apps and search, 0 tokens
    - {request: b, session: two, context: {actor: {run_as: bob, teams: [apps]}}, expect: DENY, team_state: {count: 2}}
    - {request: c, session: three, context: {actor: {run_as: cy, teams: [search]}}, expect: DENY, reason: 1 for search}
    - event: {type: llm_request, data: {model: m}}
      context: {actor: {teams: [apps]}}
      expect: ALLOW
      team_state: {count: null}
