- name: every way of changing folder is denied
  handler: working_dir.block_working_dir_changes
  steps:
    - {shell: cd lib && ls, expect: DENY, reason: /work/lib}
    - {shell: "while true; do pushd /srv; done", expect: DENY}
    - {shell: popd, expect: DENY}
    - {shell: "echo $(builtin cd /srv)", expect: DENY}
    - {shell: env --chdir=/srv ls, expect: DENY}
    - {shell: sudo -D /srv ls, expect: DENY}
    - {shell: /usr/bin/git -C /srv log, expect: DENY}
    - {shell: git --work-tree=/srv status, expect: DENY}
    - {shell: GIT_WORK_TREE=/srv git status, expect: DENY}
    - {shell: "python3 -c 'import os; os.chdir(\"/\")'", expect: DENY}
    - {tool: exec_command, arguments: {cmd: ls, workdir: /srv}, expect: DENY}

- name: quoted text, comments and everyday commands pass
  handler: working_dir.block_working_dir_changes
  steps:
    - {shell: "ls # then cd away", expect: ALLOW}
    - {shell: "echo \"cd /srv at $(date)\"", expect: ALLOW}
    - {shell: git worktree list && git commit -C HEAD && bash test.sh, expect: ALLOW}
    - {tool: exec_command, arguments: {cmd: ls, workdir: /work}, expect: ALLOW}
    - {tool: Read, arguments: {file_path: /srv/a}, expect: ALLOW}

- name: what cannot be known asks, unless the line is denied anyway
  handler: working_dir.block_working_dir_changes
  steps:
    - {shell: $NEXT, expect: ASK}
    - {shell: git worktree $VERB, expect: ASK}
    - {shell: $NEXT; cd /srv, expect: DENY}

- name: allowed folders may be entered
  handler: working_dir.block_working_dir_changes
  params: {allowed_dirs: [/srv/site/, lib]}
  steps:
    - {shell: cd -P /srv/site/css && cd .., expect: ALLOW}
    - {shell: cd lib/a, expect: ALLOW}
    - {shell: git -C /srv/site -C css log, expect: ALLOW}
    - {shell: git -C /srv/site -C .. log, expect: DENY}
    - {shell: git -C /srv/site --work-tree /etc status, expect: DENY}
    - {shell: cd /srv/site2, expect: DENY, reason: /srv/site/}
    - {shell: cd /srv/site/$SUB, expect: DENY}
    - {shell: cd /srv/site && cd -, expect: DENY}
    - {shell: git worktree add /srv/site/copy, expect: DENY}

- name: worktrees alone can be guarded, with a question
  handler: working_dir.block_working_dir_changes
  params: {block_cd: false, action: ask, allowed_dirs: null}
  steps:
    - {shell: cd /srv, expect: ALLOW}
    - {shell: git worktree remove old, expect: ASK}
    - {shell: git -c alias.w=worktree w move a b, expect: ASK}

- name: folders alone can be guarded, in named tools
  handler: working_dir.block_working_dir_changes
  params: {block_worktree: false, shell_tools: [box]}
  steps:
    - {tool: box, arguments: {command: git worktree add a}, expect: ALLOW}
    - {tool: box, arguments: {command: cd a}, expect: DENY}
    - {shell: cd a, expect: ALLOW}

- name: blocking nothing is refused
  handler: working_dir.block_working_dir_changes
  params: {block_cd: false, block_worktree: false}
  refused: block_cd
- {name: an unknown action is refused, handler: working_dir.block_working_dir_changes, params: {action: warn}, refused: action}
