# What every configuration starts from. The host knows the builtin policies only through this folder.

# The agent that runs if none is named.
default_agent: kilo

# What each entry of a handler starts from. A configuration's own `handlers` is laid over this.
handlers:
  review.tiered:
    endpoints:
      jev: {url: "https://api.typesafe.ai", url_env: TYPESAFE_BASE_URL, secret_env: TYPESAFE_API_KEY}
      llm: {url_env: LLM_BASE_URL, secret_env: LLM_API_KEY}

# The keys of `agent` that are short for a policy. The key's value becomes the parameter that is named.
agent_keys:
  approval_mode:
    entry: {handler: approval.mode}
    parameter: mode
  auto_title:
    entry: {handler: context.auto_title, grants: {llm: true}, on_error: abstain}
  sandbox.network.unlisted:
    when: ask
    name: new_hosts
    entry: {handler: access.unlisted_hosts}

# What a team's `models` is short for.
team_models:
  entry: {handler: models.allow_only}
  parameter: models

# Judges each policy that an agent proposes, after all the others. No configuration can remove it.
proposal_gate: {handler: safety.ask_on_add_policy, allow_for_session: false}

# Stands in for a stored policy whose settings no longer pass their checks, and is told why.
invalid_policy:
  entry: {handler: function.make_fixed_action_callable, factory_params: {action: deny}}
  parameter: reason

# A loop's gate whose name has no dot is the handler with this before it.
gate_prefix: loop.

# No loop may have all the gates of one of these lists.
exclusive_gates:
  - [qualitative_rubric, completion_rubric]

# The presets' entries that only an admin may attach. A run under a server leaves them to that server.
admin_only_entries: [mask_secrets]

# Where each provider of web search is reached. Its credential is sent nowhere else.
search_origins:
  anthropic: ["https://api.anthropic.com"]
  brave: ["https://api.search.brave.com"]
  exa: ["https://api.exa.ai", "https://mcp.exa.ai"]
  firecrawl: ["https://api.firecrawl.dev"]
  jina: ["https://s.jina.ai"]
  kagi: ["https://kagi.com"]
  kimi: ["https://api.kimi.com"]
  parallel: ["https://api.parallel.ai", "https://search.parallel.ai"]
  perplexity: ["https://api.perplexity.ai"]
  tavily: ["https://api.tavily.com"]
  tinyfish: ["https://api.search.tinyfish.ai"]
  xai: ["https://api.x.ai"]
  zai: ["https://api.z.ai"]

# How `policy suggest` may exempt a command, a path or a host from a handler's questions: the list that takes an entry,
# and the entry's form. The narrower way comes first.
exemptions:
  access.commands:
    - {of: command, list: ask, entry: "!{} $"}
    - {of: command, list: allow, entry: "{} $"}
  access.harm:
    - {of: path, list: disposable, entry: "{}"}
    - {of: command, list: except, entry: "{} $"}
  access.paths:
    - {of: path, list: ask, entry: "!{}"}
    - {of: path, list: allow, entry: "{}"}
  access.changes:
    - {of: path, list: self_running, entry: "!{}"}
  access.hosts:
    - {of: host, list: allow, entry: "{}"}
  access.taint:
    - {of: host, list: trusted_hosts, entry: "{}"}
