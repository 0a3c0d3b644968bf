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
