- name: each part of an event is shown
  handler: python.mirror
  params: {part: event}
  steps:
    - {request: héllo, expect: DENY, reason: phase=request origin=user texts=héllo system=False prompt=True}
    - {event: {type: request, data: {user_content: a, system: true}}, expect: DENY, reason: system=True prompt=False}
    - {event: {type: response, data: a, context: {turn_final: true}}, expect: DENY, reason: final=True}
    - {shell: ls, result: a.txt, expect: DENY, reason: phase=tool_result origin=agent texts=a.txt}
    - event: {type: network, data: {host: example.com, port: 443}}
      expect: DENY
      reason: destination=('example.com', 443) restored={}

- name: each part of a call is shown
  handler: python.mirror
  params: {part: call}
  steps:
    - {shell: $CMD, expect: DENY, reason: kind=shell keys=command scripts=1 unknowns=1}
    - {tool: Read, arguments: {file_path: /a/../b}, expect: DENY, reason: name=Read kind=read keys=file_path scripts=0 unknowns=0 paths=/b}
    - {tool: WebFetch, arguments: {url: "https://example.com/"}, expect: DENY, reason: "urls=https://example.com/ provider_side=False digest=64"}
    - {request: no call, expect: ALLOW}

- name: each part of a command is shown
  handler: python.mirror
  params: {part: command}
  steps:
    - shell: cd /srv/app && A=1 sudo rm *.o $X <in >out
      expect: DENY
      reason: words=rm,*.o!,$X? wrappers=sudo assignments=A:1 reads=/srv/app/in writes=/srv/app/out path=/srv/a
    - {shell: cd $X && ls, expect: DENY, reason: path=None}

- name: the context is shown
  handler: python.mirror
  params: {part: context}
  steps:
    - event: {type: request, data: a, context: {workspace: /srv, harness: pi, model: m, actor: {run_as: ci}}}
      at: 2026-03-10T12:00:00Z
      expect: DENY
      reason: >-
        now=2026-03-10T12:00:00+00:00 wall_clock=True own=True depth=0 allowed=False
        workspace=/srv path=/srv/b user=ci agent=pi model=m

- name: earlier calls are shown
  handler: python.mirror
  params: {part: history}
  steps:
    - {shell: ls, expect: DENY, reason: "calls=[]"}
    - {tool: Read, arguments: {file_path: a}, expect: ALLOW}
    - {shell: ls, expect: DENY, reason: "calls=[('Bash', False), ('Read', True)]"}

- name: each account's spend is shown
  handler: python.mirror
  params: {part: spend}
  steps:
    - event:
        type: request
        data: a
        context:
          usage: {input_tokens: 7, output_tokens: 3, total_cost_usd: 1.5}
          subtree_usage: {total_cost_usd: 0.25}
          user_daily_cost: [{day_utc: "2026-03-09", cost_usd: 9}, {day_utc: "2026-03-10", cost_usd: 4}]
      at: 2026-03-10T12:00:00Z
      expect: DENY
      reason: tokens=(7, 3) session=$0.25 subtree=$0.25 attached=$0.25 tree=$1.50 day=$4.00

- name: the catalog is read
  handler: python.mirror
  params: {part: model}
  steps:
    - {event: {type: llm_request, data: {model: gpt-4o}}, expect: DENY, reason: window=128000 price=$0.0035}
    - {event: {type: llm_request, data: {model: unheard-of}}, expect: DENY, reason: window=None price=None}

- name: what is not described, hidden or priced is shown as such
  config:
    llm: {providers: [{id: a, kind: anthropic}]}
    policies: {p: {handler: python.mirror, factory_params: {part: doubts}}}
  steps:
    - {shell: ls, expect: DENY, reason: 'described=True hidden=False charged=True'}
    - {tool: run_snippet, expect: DENY, reason: 'described=False'}

- name: a changed file is shown
  handler: python.mirror
  params: {part: files}
  steps:
    - changes: [{path: a, kind: created, after: "new\n"}]
      expect: DENY
      reason: kind=created texts=[None, 'new\n', '@@ -0,0 +1 @@\n+new\n'] restorable=False
