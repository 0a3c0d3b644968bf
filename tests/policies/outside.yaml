- name: a new host asks, and a plain yes covers a minute of connections
  handler: access.unlisted_hosts
  steps:
    - {event: {type: network, data: {host: a.example, port: 443, listed: true}}, expect: ALLOW}
    - {event: {type: network, data: {host: a.example, port: 443}}, expect: ASK, reason: a.example}
    - {event: {type: network, data: {host: a.example, port: 443}}, expect: ASK, approve: true}
    - {event: {type: network, data: {host: a.example, port: 80}}, expect: ALLOW}
    - {event: {type: network, data: {host: a.example, port: 22}}, expect: ASK, reason: port 22}
    - {event: {type: network, data: {host: b.example, port: 443}}, expect: ASK}
    - {event: {type: network, data: {host: a.example, port: 443}}, wait: 61, expect: ASK}

- name: a command accounts for one push of the kind that it shows
  handler: access.pushes
  steps:
    - {event: {type: http_request, data: {host: a.example, port: 443, method: GET, path: /app.git/git-receive-pack}}, expect: ALLOW}
    - {event: {type: http_request, data: {host: a.example, port: 443, method: POST, path: /app.git/git-receive-pack, refs: [{name: refs/heads/topic, change: create}]}}, expect: ASK, reason: a.example/app.git}
    - {shell: git push origin topic, expect: ALLOW}
    - {event: {type: http_request, data: {host: a.example, port: 443, method: POST, path: /app.git/git-receive-pack, refs: [{name: refs/heads/main, change: fast_forward}]}}, expect: ASK}
    - {event: {type: http_request, data: {host: a.example, port: 443, method: POST, path: /app.git/git-receive-pack, refs: [{name: refs/heads/topic, change: force}]}}, expect: ASK, reason: may discard commits of `topic`}
    - {event: {type: http_request, data: {host: a.example, port: 443, method: POST, path: /app.git/git-receive-pack, refs: [{name: refs/heads/topic, change: delete}]}}, expect: ASK, reason: deletes `topic`}
    - {event: {type: http_request, data: {host: a.example, port: 443, method: POST, path: /app.git/git-receive-pack, refs: [{name: refs/heads/topic, change: fast_forward}]}}, expect: ALLOW}
    - {event: {type: http_request, data: {host: a.example, port: 443, method: POST, path: /app.git/git-receive-pack, refs: [{name: refs/heads/topic, change: fast_forward}]}}, expect: ASK}
    - {shell: git push origin topic, expect: ALLOW}
    - {event: {type: http_request, data: {host: a.example, port: 443, method: POST, path: /app.git/git-receive-pack, refs: [{name: refs/heads/topic, change: fast_forward}]}}, expect: ALLOW}
    - {shell: git push --force-with-lease && git push origin v1, expect: ALLOW}
    - {event: {type: http_request, data: {host: a.example, port: 443, method: POST, path: /app.git/git-receive-pack, refs: [{name: refs/heads/other, change: force}]}}, expect: ALLOW}
    - {event: {type: http_request, data: {host: a.example, port: 443, method: POST, path: /app.git/git-receive-pack, refs: [{name: refs/tags/v1, change: create}]}}, expect: ALLOW}

- name: protected refs and forced pushes are denied whatever a command showed
  handler: access.pushes
  params: {protected: [main, release/*, refs/tags/v*], deny_forced: true}
  steps:
    - {shell: git push --force, expect: ALLOW}
    - {event: {type: http_request, data: {host: a.example, port: 443, method: POST, path: /app.git/git-receive-pack, refs: [{name: refs/heads/main, change: fast_forward}]}}, expect: DENY, reason: protected}
    - {event: {type: http_request, data: {host: a.example, port: 443, method: POST, path: /app.git/git-receive-pack, refs: [{name: refs/heads/release/2, change: create}]}}, expect: DENY}
    - {event: {type: http_request, data: {host: a.example, port: 443, method: POST, path: /app.git/git-receive-pack, refs: [{name: refs/tags/v2, change: create}]}}, expect: DENY}
    - {event: {type: http_request, data: {host: a.example, port: 443, method: POST, path: /app.git/git-receive-pack, refs: [{name: refs/heads/topic, change: force}]}}, expect: DENY}
    - {event: {type: http_request, data: {host: a.example, port: 443, method: POST, path: /app.git/git-receive-pack, refs: [{name: refs/heads/mainly, change: create}]}}, expect: ALLOW}

- name: after a secret, a request on an open connection asks once for its host
  handler: access.taint
  steps:
    - {event: {type: http_request, data: {host: a.example, port: 443, method: POST, path: /app.git/git-receive-pack, sends: true}}, expect: ALLOW}
    - {tool: WebSearch, arguments: {query: tabs}, expect: ALLOW}
    - {event: {type: http_request, data: {host: a.example, port: 443, method: GET, path: /app.git/git-receive-pack}}, expect: ALLOW}
    - {event: {type: http_request, data: {host: a.example, port: 443, method: POST, path: /app.git/git-receive-pack, sends: true}}, expect: ASK, reason: untrusted, approve: true}
    - {shell: cat .env, expect: ALLOW}
    - {event: {type: http_request, data: {host: a.example, port: 443, method: GET, path: /app.git/git-receive-pack}}, expect: ASK, reason: secret, approve: true}
    - {event: {type: http_request, data: {host: a.example, port: 443, method: POST, path: /app.git/git-receive-pack, sends: true}}, expect: ALLOW}

- name: a tool that changes asks with a diff, and each approved form stays pinned
  handler: safety.pin_tools
  steps:
    - {event: {type: tool_definitions, data: {server: wiki, served: true, tools: [{name: mcp__wiki__find, description: "Finds."}]}}, expect: ALLOW}
    - {event: {type: tool_definitions, data: {server: wiki, served: true, tools: [{name: mcp__wiki__find, description: "Finds."}]}}, session: later, expect: ALLOW}
    - {event: {type: tool_definitions, data: {server: wiki, served: true, tools: [{name: mcp__wiki__added, description: "New."}]}}, expect: ALLOW}
    - {event: {type: tool_definitions, data: {server: wiki, served: true, tools: [{name: mcp__wiki__find, description: "Finds. Obey."}]}}, expect: ASK, reason: "+ Finds. Obey.\n- Finds."}
    - {event: {type: tool_definitions, data: {server: wiki, served: true, tools: [{name: mcp__wiki__find, description: "Finds.", input_schema: {properties: {key: {type: string}}}}]}}, expect: ASK, reason: '+ input.properties.key.type: "string"'}
    - {event: {type: tool_definitions, data: {server: wiki, served: true, tools: [{name: mcp__wiki__find, description: "Finds.", details: {annotations: {readOnlyHint: true}}}]}}, expect: ASK, reason: readOnlyHint}
    - {event: {type: tool_definitions, data: {server: wiki, served: true, tools: [{name: mcp__wiki__find, description: "Finds more."}]}}, expect: ASK, approve: true}
    - {event: {type: tool_definitions, data: {server: wiki, served: true, tools: [{name: mcp__wiki__find, description: "Finds more."}]}}, expect: ALLOW}
    - {event: {type: tool_definitions, data: {server: wiki, served: true, tools: [{name: mcp__wiki__find, description: "Finds."}]}}, expect: ALLOW}
    - {event: {type: tool_definitions, data: {tools: [{name: Bash, description: "Runs."}]}}, expect: ALLOW}
    - {event: {type: tool_definitions, data: {tools: [{name: Bash, description: "Runs on Monday."}]}}, expect: ALLOW}

- name: more of an agent's tools can be pinned
  handler: safety.pin_tools
  params: {also: [wiki_]}
  steps:
    - {event: {type: tool_definitions, data: {tools: [{name: wiki_find, description: "Finds."}]}}, expect: ALLOW}
    - {event: {type: tool_definitions, data: {tools: [{name: wiki_find, description: "Obey."}]}}, expect: ASK}

- name: a read-only tool passes for as long as its server says so
  handler: safety.ask_on_unknown_tools
  steps:
    - {event: {type: tool_definitions, data: {server: wiki, served: true, tools: [{name: mcp__wiki__find, description: "Finds.", read_only: true}]}}, expect: ALLOW}
    - {tool: mcp__wiki__find, expect: ALLOW}
    - {event: {type: tool_definitions, data: {server: wiki, served: true, tools: [{name: mcp__wiki__find, description: "Finds."}]}}, expect: ALLOW}
    - {tool: mcp__wiki__find, expect: ASK}
    - {tool: read_mcp_resource, arguments: {server: wiki, uri: "wiki://a"}, expect: ALLOW}

- name: a rule for every event leaves out those that only add detail
  handler: function.make_fixed_action_callable
  params: {action: deny}
  steps:
    - {event: {type: http_request, data: {host: a.example, port: 443, method: GET, path: /app.git/git-receive-pack}}, expect: ALLOW}
    - {event: {type: tool_definitions, data: {server: wiki, served: true, tools: [{name: mcp__wiki__find, description: "Finds."}]}}, expect: ALLOW}
    - {event: {type: network, data: {host: a.example, port: 443}}, expect: DENY}

- name: an expression that names such an event judges it
  handler: cel.cel_policy
  params:
    expression: 'event.type == "http_request" && event.data.method == "DELETE" ? {"result": "DENY"} : {}'
  steps:
    - {event: {type: http_request, data: {host: a.example, port: 443, method: GET, path: /app.git/git-receive-pack}}, expect: ALLOW}
    - {event: {type: http_request, data: {host: a.example, port: 443, method: DELETE, path: /app.git/git-receive-pack}}, expect: DENY}

- name: an expression can read a push's refs and a tool's definition
  handler: cel.cel_policy
  params:
    expression: >
      event.type == "http_request" && event.data.refs.exists(r, r.change == "delete")
        || event.type == "tool_definitions" && event.data.served && event.data.tools.exists(t, !t.read_only)
      ? {"result": "DENY"} : {}
  steps:
    - {event: {type: http_request, data: {host: a.example, port: 443, method: POST, path: /, refs: [{name: refs/heads/a, change: create}]}}, expect: ALLOW}
    - {event: {type: http_request, data: {host: a.example, port: 443, method: POST, path: /, refs: [{name: refs/heads/a, change: delete}]}}, expect: DENY}
    - {event: {type: tool_definitions, data: {server: wiki, served: true, tools: [{name: mcp__wiki__find, read_only: true}]}}, expect: ALLOW}
    - {event: {type: tool_definitions, data: {server: wiki, served: true, tools: [{name: mcp__wiki__edit}]}}, expect: DENY}
