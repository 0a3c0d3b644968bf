# balanced: everyday coding raises no prompt. Destructive commands, pushes, secrets and runaway
# spend ask or are denied. Copy this file to start a configuration of your own.
#
# Limits: the lists name the usual spellings, and of what a script does by itself only its changes
# to the workspace are seen. `git reset $x` raises no prompt, even if the variable holds `--hard`.
# Nor does `cat "$f"`, unless the same line sets it to a listed path.
policies:
  # Denies what cannot be undone: removing system folders, and pushes that force with no lease.
  # Asks about shell text that cannot be known, such as `curl ... | sh`.
  irreversible:
    handler: access.harm
    factory_params: {kinds: [system, history]}

  commands:
    handler: access.commands
    factory_params:
      deny: [mkfs* /dev/*, wipefs, dd of=/dev/sd*, dd of=/dev/nvme*]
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
        - "!{git,npm,pnpm,cargo,poetry,uv} {push,publish} ... --{dry-run,help}"
        # Changing live systems
        - "{kubectl,oc} {apply,delete,drain,replace,scale}"
        - "!{kubectl,oc} ... --dry-run={client,server}"
        - "!kubectl ... --context={kind,k3d}-*" # A cluster for tests, on this machine.
        - helm {install,upgrade,uninstall,delete,rollback}
        - "!helm ... --dry-run{,=client,=server}"
        - "!helm ... --kube-context={kind,k3d}-*"
        - "{terraform,tofu} {apply,destroy}"
        - "!{terraform,tofu} {apply,destroy} {-,--}help"
        - "{pulumi,cdk,databricks} {up,deploy,destroy}"
        - aws s3 {rm,rb}
        - aws * {delete,terminate}-*
        # Destroying a file's content, and printing stored secrets
        - shred
        - mkfs*
        - gh auth token
        - gcloud auth print-*
        - aws secretsmanager get-secret-value
        - kubectl get secret*
        - vault {read,kv}

  # Everyday commands that one argument makes risky.
  arguments:
    handler: access.commands
    factory_params:
      ask_about_unknown_arguments: false # Otherwise `gh api "$path"` would ask.
      ask:
        # Publishing, and printing a stored secret
        - gh api -X={delete,put,patch}
        - gh api --method={delete,put,patch}
        - "{docker,podman} --push"
        - python* -m twine upload
        - gh auth status --show-token
        - gh auth status -t
        # Going around a context or a dry run
        - kubectl {apply,delete,drain,replace,scale} --{cluster,raw,server}
        - kubectl {apply,delete,drain,replace,scale} -s
        - helm {install,upgrade,uninstall,delete,rollback} --kube-apiserver
        # Making git run something else
        - git -c={alias.*,core.hookspath=*,core.fsmonitor=*,core.sshcommand=*}
        - git config {alias.*,core.hookspath,core.fsmonitor,core.sshcommand} ?*
        - git config set {alias.*,core.hookspath,core.fsmonitor,core.sshcommand}

  # A push that no command showed, such as a script's, asks. Add `protected: [main]` to deny pushes there.
  pushes:
    handler: access.pushes

  # Removing a folder or many files asks, unless they are temporary, a build makes them again, or
  # the sandbox can undo it.
  folders:
    handler: access.harm
    factory_params: {kinds: [removal]}

  # So do discarding work in git and wiping a database. With no sandbox, so do `sudo` and killing by name.
  losses:
    handler: access.harm
    factory_params: {kinds: [work, data, machine]}

  # Your own credentials are denied.
  credentials:
    handler: access.paths
    factory_params:
      operations: [read]
      ask_about_unknown_paths: false # Otherwise every loop over files would ask.
      deny:
        - ~/.{ssh,aws,azure,gnupg,kube,netrc,pgpass,pypirc,npmrc,git-credentials}
        - "!~/.ssh/{*.pub,known_hosts,config}"
        - ~/.config/{gcloud,gh}
        - ~/.docker/config.json
        - /etc/shadow

  # Reading the project's secrets asks. These are the files that the sandbox hides.
  secrets:
    handler: access.paths
    factory_params:
      operations: [read]
      ask_about_unknown_paths: false
      ask: [<secret files>]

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

  # An MCP tool whose definition has changed asks.
  pinned_tools:
    handler: safety.pin_tools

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
