- name: a package is asked about until its user has approved it, in any session
  steps:
    - {shell: npm install left-pad, expect: ASK, reason: "npm:left-pad", user_state: {approved: null}}
    - {shell: npm install left-pad, expect: ASK, approve: true, user_state: {approved: ["npm:left-pad"]}}
    - {session: later, shell: cd web && pnpm add -D left-pad@1.3.0, expect: ALLOW}
    - {shell: npm i left-pad, context: {actor: {run_as: another}}, expect: ASK}

- name: only the new packages are named
  params: {trusted: ["pypi:requests"]}
  steps:
    - {shell: "python3 -m pip install 'requests>=2' reqeusts", expect: ASK, reason: "before: pypi:reqeusts."}
    - {shell: uv pip install requests, expect: ALLOW}
    - {shell: cargo add serde --features derive, expect: ASK, reason: "before: crates:serde."}

- name: installing what a project already lists is left alone
  steps:
    - {shell: npm install, expect: ALLOW}
    - {shell: pip install -r requirements.txt -e ., expect: ALLOW}
    - {shell: npm test, expect: ALLOW}

- name: a name that cannot be read is refused
  steps:
    - {shell: npm install "$(cat name)", expect: DENY, reason: Write it out}
