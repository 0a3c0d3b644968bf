- name: what cannot be undone is denied even with the gate off
  handler: orchestration.blast_radius
  params: {gate_pushes: false, deny_reason: House rule.}
  steps:
    - {shell: nice /usr/bin/rm -Rf /usr/share, expect: DENY, reason: House rule.}
    - {shell: 'rm --rec "$HOME"', expect: DENY}
    - {shell: rm -r ~/*, expect: DENY}
    - {shell: rm -r /e*, expect: DENY}
    - {shell: rm /tmp/../opt/ -r, expect: DENY}
    - {shell: cd / && rm -r boot, expect: DENY}
    - {shell: "sh -c 'true & git push -d origin old'", expect: DENY}
    - {shell: "git -c alias.p='push --mirr' p", expect: DENY}
    - {shell: git reset upstream/next --har, expect: DENY}
    - {shell: rm -r /opt/cache build; git push -oforce; helm delete a, expect: ALLOW}
    - {shell: rm -- -r /etc, expect: ALLOW}

- name: a word that could make it so asks even with the gate off
  handler: orchestration.blast_radius
  params: {gate_pushes: false}
  steps:
    - {shell: rm -r $WHERE, expect: ASK}
    - {shell: rm $HOW /etc, expect: ASK}
    - {shell: git push $HOW, expect: ASK}
    - {shell: cat steps | sh, expect: ASK}
    - {shell: 'for f in *.o; do rm "$f"; done', expect: ALLOW}

- name: a force push is denied through every shell tool
  handler: orchestration.blast_radius
  steps:
    - {tool: background_process, arguments: {command: git push -f}, expect: DENY}
    - {tool: write_stdin, arguments: {session_id: 4, chars: "git push -f\n"}, expect: DENY}
    - {tool: shell, arguments: {command: [git, push, -f]}, expect: DENY}

- name: risky commands ask, behind any wrapper
  handler: orchestration.blast_radius
  steps:
    - {shell: setsid git push, expect: ASK, reason: git push}
    - {shell: sudo -u ci git push, expect: ASK, reason: git push}
    - {shell: "bash -lc 'git push'", expect: ASK, reason: git push}
    - {shell: gh -R octo/shop pr merge 3, expect: ASK}
    - {shell: kubectl -n web delete pod a, expect: ASK}
    - {shell: ssh build terraform destroy, expect: ASK}
    - {shell: rm -r dist, expect: ASK, context: {workspace: /usr/src/app}}
    - {shell: rm -r ../lib, expect: DENY, context: {workspace: /usr/src/app}}
    - {shell: "echo 'terraform apply; rm -rf /' # git push -f", expect: ALLOW}
    - {shell: git reset --hard HEAD~1 && kubectl get deploy && bash test.sh, expect: ALLOW}

- name: risky commands can be denied
  handler: orchestration.blast_radius
  params: {risky_action: Deny}
  steps:
    - {shell: git push, expect: DENY}

- {name: an unknown risky action is refused, handler: orchestration.blast_radius, params: {risky_action: allow}, refused: risky_action}

- name: dispatches of every kind count until the user's next prompt
  handler: orchestration.spawn_bounds
  params: {max_dispatches_per_turn: 2, dispatch_tools: [delegate]}
  steps:
    - {tool: Task, expect: ALLOW}
    - {tool: delegate, expect: ALLOW}
    - {tool: sys_session_send, expect: DENY, reason: limit of 2}
    - {shell: ls, expect: ALLOW}
    - {tool: Task, session: other, expect: ALLOW}
    - {event: {type: request, origin: agent, data: go on}, expect: ALLOW}
    - {event: {type: request, data: {user_content: Be brief., system: true}}, expect: ALLOW}
    - {tool: Task, expect: DENY}
    - {request: go on, expect: ALLOW}
    - {tool: Task, expect: ALLOW}

- name: a session at the greatest depth starts no other
  handler: orchestration.spawn_bounds
  params: {max_depth: 1}
  steps:
    - {tool: Task, session: root, expect: ALLOW}
    - {tool: Task, session: child, parent: root, expect: DENY, reason: depth of 1}

- {name: a negative bound is refused, handler: orchestration.spawn_bounds, params: {max_depth: -1}, refused: max_depth}

- name: a dispatch needs a listed purpose
  handler: orchestration.headless_subagent_purpose_guard
  params: {allowed_purposes: [audit]}
  steps:
    - {tool: sys_session_send, arguments: {args: {purpose: audit}}, expect: ALLOW}
    - {tool: sys_session_send, arguments: {args: {purpose: AUDIT}}, expect: DENY, reason: audit}
    - {tool: sys_session_send, arguments: {purpose: audit}, expect: DENY}
    - {tool: mcp__team__sys_session_send, arguments: {args: [audit]}, expect: DENY}
    - {tool: spawn_agent, arguments: {purpose: ship}, expect: DENY}
    - {tool: Task, arguments: {prompt: look around}, expect: ALLOW}

- name: write tools stay inside the workspace
  handler: orchestration.worktree_guard
  steps:
    - {tool: Write, arguments: {file_path: /work/src/a.rs}, expect: ALLOW}
    - {tool: Edit, arguments: {file_path: src/../a.rs}, expect: ALLOW}
    - {tool: Write, arguments: {file_path: /workshop/a}, expect: DENY, reason: outside your worktree}
    - {tool: developer__edit, arguments: {path: ../a}, expect: DENY}
    - {tool: NotebookEdit, arguments: {notebook_path: ~/a.ipynb}, expect: DENY}
    - {tool: Write, arguments: {file_path: 'a\b'}, expect: DENY}
    - {tool: Write, arguments: {file_path: "D:/a"}, expect: DENY}
    - {tool: apply_patch, arguments: {input: "*** Begin Patch\n*** Delete File: ../a\n*** End Patch"}, expect: DENY}
    - {tool: Read, arguments: {file_path: /etc/hosts}, expect: ALLOW}

- name: with no workspace, only relative paths that stay below are inside
  handler: orchestration.worktree_guard
  params: {allowed_root: trees/a}
  steps:
    - {tool: Write, arguments: {file_path: a/b}, context: {workspace: null}, expect: ALLOW}
    - {tool: Write, arguments: {file_path: /work/a}, context: {workspace: null}, expect: DENY, reason: trees/a}
    - {tool: Write, arguments: {file_path: a/../../b}, context: {workspace: null}, expect: DENY}
    - {shell: echo a > b, context: {workspace: null}, expect: ALLOW}

- name: shell writes stay inside the workspace
  handler: orchestration.worktree_guard
  steps:
    - {shell: cp /etc/hosts . && sed -i /a/d hosts 2>/dev/null && git commit -am x, expect: ALLOW}
    - {shell: echo a >> ../b, expect: DENY}
    - {shell: ls | sudo tee /etc/motd, expect: DENY}
    - {shell: mv ../a ., expect: DENY}
    - {shell: cd .. && touch a, expect: DENY}
    - {shell: git -C ../other checkout ., expect: DENY}
    - {shell: git worktree add -b topic ../copy, expect: DENY}
    - {shell: touch $WHERE, expect: ASK}
    - {shell: cd $WHERE && touch a, expect: ASK}

- name: a read-only session changes no file
  handler: orchestration.read_only_os
  params: {deny_reason: Report only.}
  steps:
    - {tool: MultiEdit, arguments: {file_path: a}, expect: DENY, reason: Report only.}
    - {tool: apply_patch, expect: DENY}
    - {shell: date > stamp, expect: DENY, reason: /work/stamp}
    - {shell: sed -Ei.bak s/a/b/ a, expect: DENY}
    - {shell: "find . -name '*.o' -exec rm {} +", expect: DENY}
    - {shell: ls | xargs touch, expect: DENY}
    - {shell: git stash, expect: DENY}
    - {shell: $NEXT, expect: ASK}
    - {shell: "sed -n 1p a 2>&1 | grep '>' >/dev/null; git stash list; git diff", expect: ALLOW}
    - {tool: Grep, arguments: {path: a}, expect: ALLOW}
