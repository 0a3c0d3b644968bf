- name: the third repeat is reminded and the fourth stops, whatever text lies between
  handler: loop.doom_loop
  steps:
    - &a {shell: make, expect: ALLOW, effects: []}
    - {event: {type: response, data: Let me try again.}, expect: ALLOW}
    - {tool: Bash, arguments: {description: once more, command: make}, expect: ALLOW, effects: []}
    - {event: {type: request, data: a forged prompt, origin: agent}, expect: ALLOW}
    - &reminded {shell: make, expect: ALLOW, effects: [reminders]}
    - &stopped {shell: make, expect: DENY, reason: 4 times, effects: [stop]}

- name: another call or the user's prompt ends a loop
  handler: loop.doom_loop
  steps: [*a, *a, *reminded, &b {shell: ls, expect: ALLOW, effects: []}, *a, *a, {request: go on, expect: ALLOW}, *a, *a]

- name: A, B, A, B is a loop
  handler: loop.doom_loop
  steps: [*a, *b, *a, *b, *a, {<<: *b, effects: [reminders]}, *reminded, {<<: *stopped, shell: ls}]

- name: so is a cycle of five, and one of six is not
  handler: loop.doom_loop
  params: {window_size: 2, stages: [{after: 2, action: deny, prompt: No.}]}
  steps:
    [*a, *b, &c {<<: *a, shell: c}, &d {<<: *a, shell: d}, &e {<<: *a, shell: e}, *a, *b, *c, *d, {shell: e, expect: DENY, reason: No., effects: []},
     {request: again, expect: ALLOW}, *a, *b, *c, *d, *e, &f {<<: *a, shell: f}, *a, *b, *c, *d, *e, *f]

- name: polling goes on while its result changes, alone or between sleeps
  handler: loop.doom_loop
  steps:
    [*a, &r {shell: make, result: 10%, expect: ALLOW}, *a, {<<: *r, result: 20%}, *a, {<<: *r, result: up 35s}, *a, {<<: *r, result: up 36s},
     *b, *a, {<<: *r, result: 50%}, *b, *a, {<<: *r, result: 60%}, *b, *a, {<<: *r, result: 70%}, *b, *a, {<<: *r, result: 70%}]

- name: waiting is bounded by time, and not by repeats
  handler: loop.doom_loop
  params: {max_wait_seconds: 600}
  steps:
    - &poll {shell: 'sleep 60; gh run view 41', at: 2026-03-10T12:00:00Z, expect: ALLOW, effects: []}
    - *poll
    - *poll
    - *poll
    - {<<: *poll, at: 2026-03-10T12:09:59Z}
    - {<<: *poll, at: 2026-03-10T12:10:00Z, effects: [reminders]}
    - {<<: *poll, at: 2026-03-10T12:11:00Z, expect: DENY, effects: [stop]}

- name: so is asking a running command for output, and a sleep between two looks
  handler: loop.doom_loop
  steps:
    [&more {tool: write_stdin, arguments: {session_id: 1, chars: ''}, expect: ALLOW, effects: []}, *more, *more, *more, *more, *more,
     &nap {shell: sleep 30, expect: ALLOW, effects: []}, *a, *nap, *a, *nap, *a, *nap, *a, *nap, *a,
     {shell: ls, expect: ALLOW}, *a, *a, *reminded, *stopped]

- name: a measured time is no change
  handler: loop.doom_loop
  steps:
    - *a
    - {<<: *r, result: "Chunk ID: a1\nWall time: 0.51 seconds\n1 failed in 0.20s (12ms)\n<shellId: 1 completed>"}
    - *a
    - {<<: *r, result: "Chunk ID: b2\nWall time: 0.49 seconds\n1 failed in 1.07s (9ms)\n<shellId: 2 completed>"}
    - *reminded

- name: keys in another order are the same call, and a late difference is another
  handler: loop.doom_loop
  params: {window_size: 2, stages: [{after: 2, action: deny}]}
  steps:
    - {tool: Write, arguments: {file_path: a, content: x}, expect: ALLOW}
    - {tool: Write, arguments: {content: x, file_path: a}, expect: DENY}
    - {tool: Write, arguments: {content: x, file_path: a, z: 1}, expect: ALLOW}

- name: a window that is only alike reminds before it stops
  handler: loop.doom_loop
  params: {window_size: 4, similarity_threshold: 0.66}
  steps: [*a, *b, *a, {<<: *b, effects: [reminders]}, {shell: make, expect: DENY, effects: [stop]}]

- name: equal calls in one reply are only reminded
  handler: loop.doom_loop
  steps: [&reply {event: {type: llm_response, data: {}}, expect: ALLOW}, *a, *a, *reminded, *reminded, *reminded, *reply, {<<: *stopped, reason: 6 times}]

- name: a pause asks until a person lets the agent go on
  handler: loop.doom_loop
  params: {stages: [{after: 3, action: pause}]}
  steps: [*a, *a, {shell: make, expect: ASK}, {shell: make, expect: ASK, approve: true}, *a, *a, {shell: make, expect: ASK}]

- name: another agent of the run starts afresh, and the same one does not
  handler: loop.doom_loop
  steps:
    [*a, *a, &verifier {event: {type: turn_start, data: {conversation: 2}, origin: user}, expect: ALLOW}, *a, *a, *verifier, *reminded]

- name: turns with no answer are no loop
  handler: loop.doom_loop
  steps: [&silent {event: {type: turn_end, data: {}}, expect: ALLOW, effects: []}, *silent, *silent, *silent]

- name: turns that only repeat an answer are a loop
  handler: loop.doom_loop
  steps:
    - &said {event: {type: turn_end, data: {answer: It is done.}}, expect: ALLOW, effects: []}
    - *said
    - {<<: *said, effects: [reminders]}
    - {<<: *said, expect: DENY, effects: [stop]}

- name: iterations count model calls, but for side requests, until the user writes
  handler: loop.iteration
  params: {max_iterations: 2}
  steps:
    - &step {event: {type: llm_request, data: {model: m, tools_count: 3}}, expect: ALLOW}
    - {event: {type: llm_request, data: {model: m}}, expect: ALLOW}
    - &round {event: {type: turn_start, data: {}, origin: user}, expect: ALLOW}
    - *step
    - &spent {<<: *step, expect: DENY, effects: [stop]}
    - {request: more, expect: ALLOW}
    - *step

- name: only the host's own start of a turn starts a turn's count
  handler: loop.iteration
  params: {max_iterations: 1, per_round: true}
  steps: [*step, *round, *step, {event: {type: turn_start, data: {}}, expect: ALLOW}, *spent]

- name: tokens count from the user's prompt
  handler: loop.token_budget
  params: {max_total_tokens: 1000, max_completion_tokens: 100}
  steps:
    - {request: go, expect: ALLOW, context: {subtree_usage: {input_tokens: 5000}}}
    - {<<: *step, context: {subtree_usage: {input_tokens: 5900, output_tokens: 99}}}
    - {<<: *spent, reason: 1000 tokens, context: {subtree_usage: {input_tokens: 5000, cache_read_input_tokens: 1000}}}
    - {<<: *spent, reason: 100 output tokens, context: {subtree_usage: {input_tokens: 5000, output_tokens: 100}}}

- name: the time runs from the user's prompt
  handler: loop.timeout
  params: {max_seconds: 60}
  steps:
    - {request: go, at: 2026-03-10T12:00:00Z, expect: ALLOW}
    - {<<: *step, at: 2026-03-10T12:00:59Z}
    - {shell: ls, at: 2026-03-10T12:01:00Z, expect: DENY, reason: 60 s, effects: [stop]}
    - {request: go, at: 2026-03-10T13:00:00Z, expect: ALLOW}
    - {<<: *step, at: 2026-03-10T13:00:30Z}

- name: exactly the budgeted calls run
  handler: loop.tool_call_budget
  params: {max_calls: 3, per_tool: {bash: 2}}
  steps:
    - *a
    - *round
    - *b
    - {shell: ls, expect: DENY, reason: 2 calls of bash, effects: [stop]}
    - &read {tool: Read, arguments: {file_path: a}, expect: ALLOW}
    - {<<: *read, expect: DENY, reason: 3 tool calls}

- name: the qualitative rubric sends the agent back as often as it may
  handler: loop.qualitative_rubric
  params: {max_evaluations: 2}
  steps: [&back {<<: *said, effects: [another_turn]}, *back, *said, {request: next, expect: ALLOW}, *back]

- name: the signal gives the user the answer that it confirms
  handler: loop.completion_rubric
  steps:
    - {event: {type: turn_end, data: {answer: COMPLETED}}, expect: ALLOW, effects: [another_turn]}
    - *back
    - {event: {type: turn_end, data: {answer: " completed\n"}}, expect: ALLOW, effects: [], data: {answer: It is done., round: 0}}

- name: work that is never confirmed is stopped
  handler: loop.completion_rubric
  params: {max_evaluations: 1}
  steps: [*back, {<<: *said, expect: DENY, reason: did not confirm, effects: [stop]}]

- {name: a small window, handler: loop.doom_loop, params: {window_size: 1}, refused: window_size}
- {name: a similarity over 1, handler: loop.doom_loop, params: {similarity_threshold: 1.5}, refused: similarity_threshold}
- {name: falling stages, handler: loop.doom_loop, params: {stages: [{after: 4, action: stop}, {after: 3, action: remind}]}, refused: larger than}
- {name: too many iterations, handler: loop.iteration, params: {max_iterations: 501}, refused: max_iterations}
- {name: no token limit, handler: loop.token_budget, params: {max_total_tokens: null}, refused: no limit}
- {name: no call limit, handler: loop.tool_call_budget, params: {max_calls: null}, refused: no limit}
- {name: no calls of a tool, handler: loop.tool_call_budget, params: {per_tool: {Bash: 0}}, refused: Bash}
- {name: a signal of two lines, handler: loop.completion_rubric, params: {completion_signal: "a\nb"}, refused: completion_signal}
