- name: mass removal asks, unless git ignores the files or they were approved or are in history
  handler: access.changes
  params: {max_removed: 1}
  steps:
    - {changes: [{path: a, kind: removed}], expect: ALLOW}
    - {changes: [{path: a, kind: removed}, {path: b, kind: removed}], expect: ASK, reason: "2 files were removed: `a`, `b`."}
    - {changes: [{path: a, kind: removed}, {path: b, kind: removed, ignored: true}], expect: ALLOW}
    - {changes: [{path: a, kind: removed}, {path: b, kind: removed, approved: true}], expect: ALLOW}
    - {changes: [{path: a, kind: removed}, {path: b, kind: removed, known: true}], expect: ALLOW}

- name: only a new secret in a file that git would commit asks
  handler: access.changes
  steps:
    - changes: [{path: a.py, kind: created, after: &key "key = 'ghp_a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8'"}]
      expect: ASK
      reason: A secret was written
      lacks: ghp_
    - {changes: [{path: a.py, kind: created, after: *key, tracked: false}], expect: ALLOW}
    - {changes: [{path: a.py, kind: changed, before: *key, after: *key}], expect: ALLOW}
    - {changes: [{path: a.py, kind: created, after: "password = 'hunter2'"}], expect: ALLOW}

- name: files that run by themselves ask, unless they are removed
  handler: access.changes
  params: {self_running: [deploy/hooks, "!.travis.yml"]}
  steps:
    - {changes: [{path: .claude/settings.local.json, kind: created}], expect: ASK, reason: runs by itself}
    - {changes: [{path: .mcp.json, kind: changed}], expect: ASK}
    - {changes: [{path: web/.envrc, kind: created}], expect: ASK}
    - {changes: [{path: .vscode/tasks.json, kind: renamed, from: tasks.json}], expect: ASK}
    - {changes: [{path: .vscode, kind: linked, target: editor}], expect: ASK}
    - {changes: [{path: .husky/pre-commit, kind: made_executable}], expect: ASK}
    - {changes: [{path: .github/workflows/ci.yml, kind: changed}], expect: ASK}
    - {changes: [{path: deploy/hooks/after, kind: created}], expect: ASK}
    - {changes: [{path: .github/workflows/ci.yml, kind: removed}], expect: ALLOW}
    - {changes: [{path: .github/CODEOWNERS, kind: changed}], expect: ALLOW}
    - {changes: [{path: src/hooks/useThing.ts, kind: created}], expect: ALLOW}
    - {changes: [{path: .travis.yml, kind: changed}], expect: ALLOW}

- name: sizes can be limited, and a finding can deny
  handler: access.changes
  params: {max_file_kb: 1, max_changed: 1, deny: true}
  steps:
    - {changes: [{path: a, kind: created, size: 1024}], expect: ALLOW}
    - {changes: [{path: a, kind: created, size: 1025}], expect: DENY, reason: A large file}
    - {changes: [{path: a, kind: created}, {path: b, kind: changed}], expect: DENY, reason: 2 files were changed}

- name: the write rules of access.paths hold for what a program did
  handler: access.paths
  params: {deny: [NOTES.md], ask: [docs]}
  steps:
    - {shell: sh tidy.sh, expect: ALLOW}
    - {shell: sh tidy.sh, changes: [{path: NOTES.md, kind: changed}], expect: DENY}
    - {changes: [{path: old.md, kind: renamed, from: NOTES.md, approved: true}], expect: DENY}
    - {changes: [{path: docs/a.md, kind: removed}], expect: ASK}
    - {changes: [{path: docs/a.md, kind: removed, approved: true}], expect: ALLOW}
    - {changes: [{path: src/a.rs, kind: changed}], expect: ALLOW}

- name: rules on reading do not
  handler: access.paths
  params: {deny: [NOTES.md], operations: [read, remove_tree]}
  steps:
    - {changes: [{path: NOTES.md, kind: removed}], expect: ALLOW}

- name: a read-only session keeps no change
  handler: orchestration.read_only_os
  steps:
    - {shell: make, changes: [{path: a.o, kind: created}], expect: DENY, reason: read-only}

- name: an expression reads the changes and their diffs
  handler: cel.cel_policy
  params:
    expression: 'event.changes.exists(c, c.path.endsWith(".rs") && c.diff.contains("+unsafe")) ? {"result": "DENY"} : {}'
  steps:
    - {changes: [{path: a.rs, kind: created, after: "unsafe {}\n"}], expect: DENY}
    - {changes: [{path: a.rs, kind: removed, before: "unsafe {}\n"}], expect: ALLOW}
    - {shell: ls, expect: ALLOW}

- name: an expression about calls does not judge their changes too
  handler: cel.cel_policy
  params: {expression: 'event.target == "Bash" ? {"result": "ASK"} : {}'}
  steps:
    - {shell: make, expect: ASK}
    - {shell: make, changes: [{path: a.o, kind: created}], expect: ALLOW}
