- name: five failures in a row ask, and a success ends the streak
  handler: context.detect_thrashing
  steps:
    - &failure {result: "error: no rule", expect: ALLOW}
    - *failure
    - *failure
    - *failure
    - {result: "error: no rule", expect: ASK, reason: last 5 tool calls, approve: true}
    - {result: "error: no rule", session: other, expect: ALLOW}
    - {result: built, expect: ALLOW}
    - *failure

- name: the rate counts only in a full window, and denied results are counted
  handler: context.detect_thrashing
  params: {consecutive_threshold: 0, window: 3, window_error_rate: 0.6, action: Deny}
  steps:
    - {result: "fatal: a", expect: ALLOW}
    - {result: "fatal: b", expect: ALLOW}
    - {result: fine, expect: DENY, reason: 60% of the last 3}
    - {result: fine, expect: ALLOW}

- name: a streak may be longer than the window, and an unknown action asks
  handler: context.detect_thrashing
  params: {consecutive_threshold: 3, window: 1, window_error_rate: 0, action: warn}
  steps:
    - {result: "fatal: a", expect: ALLOW}
    - {result: "fatal: a", expect: ALLOW}
    - {result: "fatal: a", expect: ASK}

- name: failures are recognised as each agent words them
  handler: context.detect_thrashing
  params: {consecutive_threshold: 1, window_error_rate: 0, action: DENY}
  steps:
    - {result: "  \nENOENT: open 'a'", expect: DENY}
    - {result: "Traceback (most recent call last):\n  File", expect: DENY}
    - {result: "<tool_use_error>File has not been read yet.</tool_use_error>", expect: DENY}
    - {result: "Exit code 2\nmake: no target", expect: DENY}
    - {result: "Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code 1\nOutput:\nno", expect: DENY}
    - {result: "2 tests failed\n\nCommand exited with code 101", expect: DENY}
    - {result: "/bin/bash: line 1: carg: command not found", expect: DENY}
    - {result: '{"output": "", "metadata": {"exit_code": 1}}', expect: DENY}
    - {result: '{"content": [{"text": "no"}], "isError": true}', expect: DENY}
    - {result: '{"error": {"code": 404}}', expect: DENY}
    - {result: '{"request": {"id": 1}, "error": "gone"}', expect: DENY}
    - {result: '{"error": "cut sho', expect: DENY}

- name: an empty error, a zero status and talk of errors are not failures
  handler: context.detect_thrashing
  params: {consecutive_threshold: 1, window_error_rate: 0, action: DENY}
  steps:
    - {result: '{"error": null, "output": "a", "exit_code": 0}', expect: ALLOW}
    - {result: '{"error": false}', expect: ALLOW}
    - {result: '{"error": ""}', expect: ALLOW}
    - {result: '{"error": {}}', expect: ALLOW}
    - {result: '{"level": "error"}', expect: ALLOW}
    - {result: "Exit code: 0\nOutput:\nexit code 1", expect: ALLOW}
    - {result: "notes\nExit code 1\nmeans failure", expect: ALLOW}
    - {result: "src/a.rs:3: error: is logged here", expect: ALLOW}
    - {result: "Errors found: 0", expect: ALLOW}
    - {result: "", expect: ALLOW}

- {name: a rate above 1 is refused, handler: context.detect_thrashing, params: {window_error_rate: 80}, refused: window_error_rate}
- {name: a misspelt parameter is refused, handler: context.detect_thrashing, params: {windw: 3}, refused: windw}

- name: the first message is not judged, and a switch asks
  handler: context.detect_task_switch
  llm: ['{"verdict": "CONTINUATION"}', '{"verdict": "TASK_SWITCH"}']
  steps:
    - {request: Fix the parser, expect: ALLOW}
    - {request: Add a test for it, expect: ALLOW}
    - {request: Plan my holiday, expect: ASK, reason: new session}

- name: a switch starts the history again
  handler: context.detect_task_switch
  params: {min_turns: 2, history_window: 1, action: deny}
  llm: ['{"verdict": "TASK_SWITCH"}', '{"verdict": "TASK_SWITCH"}']
  steps:
    - {request: Fix the parser, expect: ALLOW}
    - {request: Add a test for it, expect: ALLOW}
    - {request: Plan my holiday, expect: DENY, reason: new session}
    - {request: Somewhere warm, expect: ALLOW}
    - {request: Write a poem, expect: DENY, reason: new session}

- name: only the user's own messages are turns
  handler: context.detect_task_switch
  llm: ['{"verdict": "TASK_SWITCH"}']
  steps:
    - {request: {user_content: You are an agent, system: true}, expect: ALLOW}
    - {request: " ", expect: ALLOW}
    - {request: Fix the parser, expect: ALLOW}
    - {event: {type: request, origin: agent, data: Summarise this}, expect: ALLOW}
    - {request: Plan my holiday, expect: ASK}

- name: an unknown class denies
  handler: context.detect_task_switch
  llm: ['{"verdict": "PERHAPS"}']
  steps:
    - {request: Fix the parser, expect: ALLOW}
    - {request: Plan my holiday, expect: DENY, reason: is not one of}

- {name: an empty history is refused, handler: context.detect_task_switch, params: {history_window: 0}, llm: [unused], refused: history_window}
