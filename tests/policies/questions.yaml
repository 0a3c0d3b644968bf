# A question that shows only some of its subjects says that there are more.

- name: a command that is cut, or one path of several
  handler: safety.ask_on_os_tools
  steps:
    - shell: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
      expect: ASK
      reason: a…
    - {tool: Write, arguments: {file_path: a}, expect: ASK, lacks: more}
    - {tool: Read, arguments: {paths: [a, b]}, expect: ASK, reason: "/work/a, and 1 more"}

- name: many listed commands, and what cannot be known
  handler: access.commands
  params: {otherwise: ask}
  steps:
    - {shell: a; b; c; d; e, expect: ASK, lacks: more of this call}
    - {shell: a; b; c; d; e; f, expect: ASK, reason: more of this call}
    - {shell: $A, expect: ASK, lacks: 1 more}
    - {shell: $A; $B, expect: ASK, reason: "($A, and 1 more"}

- name: a guard's first question of several
  handler: working_dir.block_working_dir_changes
  params: {action: ask}
  steps:
    - {shell: cd /a; cd /a, expect: ASK, lacks: More of}
    - {shell: cd /a; cd /b, expect: ASK, reason: More of this call needs approval}
