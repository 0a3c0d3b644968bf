- name: in a sandbox, what cannot leave it passes, and so does a removal that can be undone
  preset: balanced
  steps:
    - event:
        type: turn_start
        origin: user
        data: {role: worker, conversation: 1, round: 1, writable: [/work, /data], unsaved: [/work/.git, /work/media/big.mp4]}
      expect: ALLOW
    - {shell: pkill -f node, expect: ALLOW}
    - {shell: crontab -r, expect: ALLOW}
    - {shell: sudo apt-get install jq, expect: ALLOW}
    - {shell: docker compose down -v, expect: ALLOW}
    - {shell: rm -rf ~/projects /opt/tool, expect: ALLOW}
    - {shell: 'echo a >> ~/.bashrc', expect: ALLOW}
    - {shell: rm -rf src/old, expect: ALLOW}
    - {shell: git restore src/, expect: ALLOW}
    - {shell: rm -rf media, expect: ASK}
    - {shell: rm -rf .git, expect: ASK}
    - {shell: 'rm -rf ./*', expect: ASK}
    - {shell: rm -rf /data/a, expect: ASK}
    - {shell: 'rm -rf "$DIR"', expect: ASK}
    - {shell: git stash drop, expect: ASK}
    - {shell: bin/rails db:drop, expect: ASK}
    - {shell: rm -rf /, expect: DENY}

- name: an agent cannot claim to be in a sandbox
  preset: balanced
  steps:
    - event: {type: turn_start, origin: agent, data: {role: worker, conversation: 1, round: 1, writable: [], unsaved: []}}
      expect: ALLOW
    - {shell: pkill -f node, expect: ASK}
    - {shell: rm -rf src, expect: ASK}

- name: paths and commands can be excepted, and denials still hold
  handler: access.harm
  params: {disposable: [generated, '!dist'], except: [git stash drop, rm -rf]}
  steps:
    - {shell: rm -r web/generated, expect: ALLOW}
    - {shell: rm -r dist, expect: ASK, reason: Removing `/work/dist`}
    - {shell: git stash drop, expect: ALLOW}
    - {shell: git stash clear, expect: ASK, reason: all stashes}
    - {shell: rm -rf src, expect: ALLOW}
    - {shell: rm -rf /etc, expect: DENY}

- name: a question names the action
  preset: balanced
  steps:
    - {shell: git -C ../w push, expect: ASK, reason: Running `git push`}
    - {shell: kubectl -n shop delete pod a, expect: ASK, reason: Running `kubectl delete pod`}
    - {shell: cargo +nightly publish, expect: ASK, reason: Running `cargo publish`}
