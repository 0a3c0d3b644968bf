# An approval for the session covers every question in the same words. So one that leaves out some
# of its subject names its call, and one that is whole does not.

- name: a command or a path that is cut, one of several, or not found
  handler: safety.ask_on_os_tools
  steps:
    - {shell: make, expect: ASK, lacks: "(call "}
    - {tool: Write, arguments: {file_path: a}, expect: ASK, lacks: "(call "}
    - shell: &long aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
      expect: ASK
      reason: "… (call "
    - {tool: Write, arguments: {file_path: *long}, expect: ASK, reason: "… (call "}
    - {tool: Read, arguments: {paths: [a, b]}, expect: ASK, reason: "/work/a (call "}
    - {tool: Write, arguments: {}, expect: ASK, reason: "Write (call "}

- name: a listed command that is cut, and what cannot be known
  handler: access.commands
  params: {otherwise: ask}
  steps:
    - {shell: a; b; c; d; e, expect: ASK, lacks: "(call "}
    - {shell: a; b; c; d; e; f, expect: ASK, reason: "more of this call (call "}
    - {shell: *long, expect: ASK, reason: "… (call "}
    - {shell: $A, expect: ASK, lacks: "(call "}
    - {shell: $A; $B, expect: ASK, reason: "($A (call "}

- name: a listed path that is cut, though not in a denial
  handler: access.paths
  params: {ask: ["a*"], deny: [/etc]}
  steps:
    - {tool: Read, arguments: {file_path: a}, expect: ASK, lacks: "(call "}
    - {tool: Read, arguments: {file_path: *long}, expect: ASK, reason: "… (call "}
    - {tool: Read, arguments: {file_path: *long}, context: {workspace: /etc}, expect: DENY, lacks: "(call "}

- name: a guard's folder that is cut, or its first question of several
  handler: working_dir.block_working_dir_changes
  params: {action: ask}
  steps:
    - {shell: cd /a; cd /a, expect: ASK, lacks: "(call "}
    - {shell: cd /a; cd /b, expect: ASK, reason: "More of this call needs approval (call "}
    - {tool: exec_command, arguments: {cmd: ls, workdir: *long}, expect: ASK, reason: "… (call "}

- name: a target that is not known, and is cut
  handler: orchestration.worktree_guard
  steps:
    - {shell: touch a$X, expect: ASK, lacks: "(call "}
    - shell: touch aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa$X
      expect: ASK
      reason: "… (call "

- name: a new policy's name or parameters that are cut
  handler: safety.ask_on_add_policy
  steps:
    - {tool: sys_add_policy, arguments: {name: a, factory_params: [*long]}, expect: ASK, lacks: "(call "}
    - {tool: sys_add_policy, arguments: {name: *long}, expect: ASK, reason: "… (call "}
    - tool: sys_add_policy
      arguments:
        factory_params: [&eight [*long, *long, *long, *long, *long, *long, *long, *long], *eight, *eight, *eight, *eight, *eight]
      expect: ASK
      reason: "Adding a policy (call "

- name: a repeated tool's name that is cut
  handler: safety.detect_loop
  params: {threshold: 1}
  steps:
    - {tool: a, expect: ASK, lacks: "(call "}
    - {tool: *long, expect: ASK, reason: "… (call "}

- name: the name of a tool that is off the task, and is cut
  handler: routing.intent_based_authorization
  llm: ['{"verdict": "OFF_TASK"}']
  steps:
    - {request: Fix the parser, expect: ALLOW}
    - {tool: *long, expect: ASK, reason: "… (call "}
