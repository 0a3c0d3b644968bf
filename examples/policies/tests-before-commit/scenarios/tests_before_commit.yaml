- name: a commit waits for a run that passes
  steps:
    - &commit {shell: git commit -am fix, expect: ALLOW}
    - &edit {tool: Write, arguments: {file_path: src/a.ts, content: x}, expect: ALLOW}
    - &refused {shell: git commit -am fix, expect: DENY, reason: The tests have not passed since the last edit}
    - &run {shell: npm test, expect: ALLOW}
    - {shell: npm test, result: "Tests: 1 failed, 2 passed", expect: ALLOW}
    - *refused
    - *run
    - &passes {shell: npm test, result: "Tests: 3 passed", expect: ALLOW, tree_state: {progress: {edited: false}}}
    - *commit
    - {shell: git push, expect: ALLOW}

- name: an edit while the tests run is not covered by them
  steps:
    - *edit
    - *run
    - *edit
    - {shell: npm test, result: "Tests: 3 passed", expect: ALLOW}
    - *refused

- name: one line cannot both edit or test, and commit
  steps:
    - {shell: sed -i s/a/b/ src/a.ts && git commit -am fix, expect: DENY}
    - *commit
    - *edit
    - {shell: npm test; sudo git -C . push, expect: DENY, reason: in a call of their own}

- name: documents need no tests, and quoted text is no commit
  steps:
    - {tool: Write, arguments: {file_path: README.md, content: x}, expect: ALLOW}
    - *commit
    - *edit
    - {shell: echo "git commit", expect: ALLOW}

- name: a project names its own command and its sign of success
  params: {test_commands: [make check], passed: ^All good$}
  steps:
    - *edit
    - *run
    - {shell: npm test, result: All good, expect: ALLOW}
    - {<<: *refused, reason: Run them (make check)}
    - {shell: make check, expect: ALLOW}
    - {shell: make check, result: "Checking\nAll good", expect: ALLOW}
    - *commit
