# locked-down: the agent may read the workspace and look around it. Every other command, every
# change, every host and every MCP tool asks. Pushes, secret files and files elsewhere are denied.
#
# Limits: a secret file is known by its name, so a search of a folder (`grep -r KEY .`) or of git's
# history can show what is in one. `echo $NAME` can show a variable, so keep secrets out of the
# agent's environment. An MCP tool that is taken for a file or shell tool is judged as one, and the
# other tools that the agent's pack describes, such as its to-do list and web search, pass.
policies:
  # Denies recursive removal, pushes, releases and deployments.
  irreversible:
    handler: orchestration.blast_radius
    factory_params: {risky_action: DENY}

  pushes:
    handler: access.pushes
    factory_params: {protected: ["**"]}

  files:
    handler: access.paths
    final: false # Being in the workspace must not spare a change the `changes` entry.
    factory_params:
      allow: ["**"]
      deny: [<secret files>, .pypirc]
      otherwise: deny

  repository:
    handler: access.paths
    factory_params:
      operations: [write]
      deny: [.git]

  commands:
    handler: access.commands
    final: false
    factory_params:
      # Add your build and test commands here. They run whatever code the agent has written.
      allow:
        - "{cat,cd,diff,echo,grep,head,ls,pwd,stat,tail,wc,which}"
        - git {status,diff,log,show,blame}
        - "!git --output" # It writes a file.
      deny:
        - "{sudo,doas,su}"
        - "{ssh,scp,sftp,nc,ncat,netcat,socat,telnet}"
        - "{mkfs*,wipefs,shred,dd}"
        - "{npm,pnpm,yarn,cargo,poetry,uv} publish"
        - "{docker,podman,gem} push"
        - twine upload
      otherwise: ask

  changes:
    handler: safety.ask_on_os_tools
    factory_params: {kinds: [write]}

  mcp_tools:
    handler: cel.cel_policy
    factory_params:
      expression: >-
        event.type == "tool_call" && event.kind == "other" && event.data.name.startsWith("mcp__")
          ? {"result": "ASK"} : {}
      reason: What this MCP tool does is not known.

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

  hosts:
    handler: access.hosts
    factory_params: {otherwise: ask} # Add an `allow` list for the hosts that you trust.

  # The second call that reads credentials, touches production or destroys something is denied.
  risk:
    handler: risk_score.risk_score_policy
    factory_params: {threshold: 40, escalate_action: DENY}

  # Once secret or untrusted content has been read, sending data out asks, through any tool.
  leaks:
    handler: access.taint

  loops:
    handler: safety.detect_loop
    factory_params: {window: 10, threshold: 5}

  pace:
    handler: safety.rate_limit
    factory_params: {limit: 120, window_seconds: 60}

  calls:
    handler: safety.max_tool_calls_per_session
    factory_params: {limit: 500}

  budget:
    handler: cost.cost_budget
    factory_params: {ask_thresholds_usd: [2, 5], max_cost_usd: 10}
