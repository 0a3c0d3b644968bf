# `checkrein policy test` runs these on the real runtime. The clock starts at 2026-01-01T00:00:00Z.
- name: a call over the limit is denied until the window has passed
  handler: acme.rate_limit
  params: {limit: 2}
  steps:
    - {shell: ls, expect: ALLOW, state: {calls: [1767225600000]}}
    - {wait: 30, shell: ls, expect: ALLOW}
    - {shell: ls, expect: DENY, reason: At most 2 tool calls in 60 s}
    - {wait: 30, shell: ls, expect: ALLOW, state: {calls: [1767225630000, 1767225660000]}}

- name: each session has its own count
  handler: acme.rate_limit
  params: {limit: 1}
  steps:
    - {session: a, tool: Read, arguments: {file_path: README.md}, expect: ALLOW}
    - {session: b, shell: ls, expect: ALLOW}
    - {session: a, shell: ls, expect: DENY}

- name: a limit of zero is refused at load
  handler: acme.rate_limit
  params: {limit: 0}
  refused: limit
