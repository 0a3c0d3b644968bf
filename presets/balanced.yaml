# balanced: everyday coding raises no prompt. Destructive commands, pushes, secrets and runaway
# spend ask or are denied. Copy this file to start a configuration of your own.
#
# Limits: the lists name the usual spellings, and of what a script does by itself only its changes
# to the workspace are seen. `git reset $x` raises no prompt, even if the variable holds `--hard`.
# Nor does `cat "$f"`, unless the same line sets it to a listed path. `find -exec rm -r` asks,
# whatever it finds.
policies:
  # Denies what cannot be undone: removing system folders, forced pushes, resets to a remote.
  # Asks about shell text that cannot be known, such as `curl ... | sh`.
  irreversible:
    handler: orchestration.blast_radius
    factory_params:
      gate_pushes: false # It would ask about `rm -rf target` too. The next three entries are finer.

  commands:
    handler: access.commands
    factory_params:
      deny: [mkfs*, wipefs, dd of=/dev/sd*, dd of=/dev/nvme*]
      ask:
        # Publishing
        - git push
        - gh pr merge
        - gh {repo,release,gist} {create,edit,delete,upload}
        - "{npm,pnpm,yarn,cargo,poetry,uv} publish"
        - "{docker,podman,gem} push"
        - "{docker,podman} {image,manifest,compose} push"
        - twine upload
        - yarn npm publish
        # Discarding work
        - git clean -f
        - git clean --force
        - git stash clear
        - git filter-{branch,repo}
        - "{shred,dropdb}"
        - docker {system,volume} {prune,rm}
        # Changing live systems
        - "{kubectl,oc} {apply,delete,drain,replace,scale}"
        - "!{kubectl,oc} {apply,delete} --dry-run={client,server}"
        - "!{kubectl,oc} {apply,delete} -[fk] * --dry-run={client,server}"
        - helm {install,upgrade,uninstall,delete,rollback}
        - "{terraform,tofu} {apply,destroy}"
        - "{pulumi,cdk,databricks} {up,deploy,destroy}"
        - aws s3 {rm,rb}
        - aws * {delete,terminate}-*
        # Gaining privileges, and printing stored secrets
        - "{sudo,doas,su}"
        - gh auth token
        - gh auth status --show-token
        - gh auth status -t
        - gcloud auth print-*
        - aws secretsmanager get-secret-value
        - kubectl get secret*
        - vault {read,kv}

  # Everyday commands that one argument makes risky.
  arguments:
    handler: access.commands
    factory_params:
      ask_about_unknown_arguments: false # Otherwise `git checkout "$branch"` would ask.
      ask:
        # Publishing
        - gh api -X={delete,put,patch}
        - gh api --method={delete,put,patch}
        - "{docker,podman} --push"
        - python* -m twine upload
        # Discarding work
        - git reset --hard
        - git {checkout,restore} {.,./,..,../,:/}
        - git checkout * {.,./,..,../,:/}
        - "!git restore {--staged,-S}"
        - git restore --worktree {.,./,..,../,:/}
        - git restore -W {.,./,..,../,:/}
        - git {checkout,switch} -f
        - git {checkout,switch} --force
        - git switch --discard-changes
        - git branch -D
        - git branch -d -f
        - git branch -d --force
        - git branch --delete -f
        - git branch --delete --force
        # Making git run something else
        - git -c={alias.*,core.hookspath=*,core.fsmonitor=*,core.sshcommand=*}
        - git config {alias.*,core.hookspath,core.fsmonitor,core.sshcommand} ?*
        - git config set {alias.*,core.hookspath,core.fsmonitor,core.sshcommand}

  # Removing a whole folder asks, unless a build makes it again.
  folders:
    handler: access.paths
    factory_params:
      operations: [remove_tree]
      ask:
        - "**"
        - "!{target,node_modules,dist,build,out,coverage,htmlcov,tmp,venv,__pycache__,*.pyc,*.egg-info}"
        - "!.{venv,next,cache,eggs,nox,tox,gradle,pytest_cache,mypy_cache,ruff_cache}"
        - "!{package-lock.json,pnpm-lock.yaml,yarn.lock,*.log}"
        - "!/tmp/*"

  # Your own credentials are denied.
  credentials:
    handler: access.paths
    factory_params:
      operations: [list, read]
      ask_about_unknown_paths: false # Otherwise every loop over files would ask.
      deny:
        - ~/.{ssh,aws,azure,gnupg,kube,netrc,pgpass,pypirc,npmrc,git-credentials}
        - ~/.config/{gcloud,gh}
        - ~/.docker/config.json
        - /etc/shadow

  # Reading the project's secrets asks.
  secrets:
    handler: access.paths
    factory_params:
      operations: [read]
      ask_about_unknown_paths: false
      ask:
        - .env
        - .env.*
        - "!.env.{example,sample,template,dist,defaults}"
        - "!**/.env/{bin,lib}" # A Python environment of that name.
        - "*.{pem,key,p12,pfx,tfstate}"
        - id_{rsa,dsa,ecdsa,ed25519}
        - "{credentials,secrets}.{json,yaml,yml,toml}"

  # Disks, and files that grant access or that run later, outside the sandbox.
  startup_files:
    handler: access.paths
    factory_params:
      operations: [write]
      ask_about_unknown_paths: false
      deny: ["~/.{ssh,aws,gnupg}", "/dev/{sd,hd,vd,xvd,nvme,mmcblk,disk,mapper}*"]
      ask: ["**/.git/{hooks,config}", "~/.{bashrc,bash_profile,zshrc,profile}"]

  # What a call has really done: mass removal, a secret where git would commit it, or a file that
  # runs by itself later, such as an agent's settings or a CI workflow.
  file_changes:
    handler: access.changes

  # No other policy can judge a tool that nothing describes, so its first use in a session asks.
  unknown_tools:
    handler: safety.ask_on_unknown_tools

  # Keys, tokens and passwords reach neither the provider nor the store. Add `email`, `phone` and the
  # other kinds to mask personal data too.
  mask_secrets:
    handler: pii.mask
    factory_params: {kinds: [api_key, token, private_key, password]}

  # From its second use, touching production asks, and so do destructive calls once they add up.
  risk:
    handler: risk_score.risk_score_policy
    factory_params:
      threshold: 50
      signals: {production: 25, destructive: 20, credentials: 0} # `secrets` asks each time.

  # Once a secret has been read, contacting the outside asks.
  leaks:
    handler: access.taint
    factory_params: {sources: [secret]}

  # Running the tests again and again is normal. Sixty equal calls in eighty are a loop.
  loops:
    handler: safety.detect_loop
    factory_params: {window: 80, threshold: 60}

  # Also bounds a free model, which the budget does not.
  calls:
    handler: safety.max_tool_calls_per_session
    factory_params: {limit: 5000}

  budget:
    handler: cost.cost_budget
    paid_only: true # What a subscription covers costs nothing more.
    factory_params: {ask_thresholds_usd: [10, 25], max_cost_usd: 50}
