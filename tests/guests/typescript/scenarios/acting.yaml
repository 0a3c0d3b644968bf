- name: each effect reaches the host
  handler: guest.act
  steps:
    - {request: a colour, expect: ALLOW, effects: [reminders]}
    - {request: again, expect: DENY, reason: "greeted: once"}
    - {shell: ls, expect: ALLOW, effects: [permit]}
    - {event: {type: llm_request, data: {model: large}}, expect: ALLOW}
    - {event: {type: turn_end, data: {answer: Done., round: 1}}, expect: ALLOW, effects: [another_turn]}
    - {event: {type: turn_end, data: {answer: Done., round: 2}}, expect: ALLOW, effects: [stop]}

- name: a policy that masks may use the effect
  handler: guest.hide
  steps:
    - {request: The word is swordfish., expect: ALLOW}
    - {shell: ls, expect: ALLOW}

- name: state is stored as JSON, waits for an approval, and can be cleared
  handler: guest.keep
  steps:
    - {request: é, expect: ALLOW, state: {kept: {prompts: [é]}}}
    - {request: ask, expect: ASK, reason: "Keep it?", state: {kept: {prompts: [é]}}}
    - {request: ask, approve: true, expect: ASK, state: {kept: {prompts: [é, ask]}}}
    - {request: show, session: other, expect: DENY, reason: "kept: ."}
    - {request: clear, expect: ALLOW}
    - {request: show, expect: DENY, reason: "kept: ."}

- name: sessions share the server's state
  handler: guest.keep
  params: {scope: server}
  steps:
    - {request: a, session: one, expect: ALLOW}
    - {request: show, session: other, expect: DENY, reason: "kept: a."}

- name: each failure denies with one line, and the next event is judged afresh
  handler: guest.fail
  steps:
    - {request: throw, expect: DENY, reason: "RangeError: first line second line"}
    - {request: boolean, expect: DENY, reason: "returned true, which is no verdict"}
    - {request: promise, expect: DENY, reason: returned a promise}
    - {request: misfit, expect: DENY, reason: cannot be used on a `request` event}
    - {request: nothing, expect: ALLOW}

- name: a team's members share its state
  handler: guest.team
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
