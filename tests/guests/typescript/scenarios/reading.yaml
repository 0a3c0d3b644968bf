- name: each phase has its parts
  handler: guest.read
  params: {part: event}
  steps:
    - {request: héllo 😀, expect: DENY, reason: '["request","user",["héllo 😀"],false,true,null,null,[]]'}
    - event: {type: request, origin: agent, data: {user_content: rules, system: true}}
      expect: DENY
      reason: '["request","agent",["rules"],true,false,null,null,[]]'
    - {event: {type: response, data: Done., context: {turn_final: false}}, expect: DENY, reason: '["Done."],false,false,false,null'}
    - {event: {type: network, data: {host: example.com, port: 443}}, expect: DENY, reason: '{"host":"example.com","port":443}'}

- name: data is parsed
  handler: guest.read
  params: {part: data}
  steps:
    - {event: {type: turn_end, data: {answer: Done., round: 2}}, expect: DENY, reason: '"round":2'}

- name: a call is read
  handler: guest.read
  params: {part: call}
  steps:
    - {shell: $CMD, expect: DENY, reason: '["Bash",{"command":"$CMD"},"shell",["$CMD"],[],[],false,1,64]'}
    - {tool: WebFetch, arguments: {url: "https://example.com/"}, expect: DENY, reason: '"fetch",[],[],["https://example.com/"]'}
    - tool: Read
      arguments: {file_path: /work/a}
      result: text
      expect: DENY
      reason: '"read",[],["/work/a"]'
    - {request: no call, expect: DENY, reason: "null"}

- name: a command is read
  handler: guest.read
  params: {part: command}
  steps:
    - shell: cd /work/src && A=1 sudo cat *.ts <in >$OUT
      expect: DENY
      reason: >-
        {"program":{"text":"cat","known":true,"glob":false},"args":[{"text":"*.ts","known":true,"glob":true}],"wrappers":["sudo"],"assignments":[["A",{"text":"1","known":true,"glob":false}]],"reads":[{"text":"/work/src/in","known":true,"glob":false}],"writes":[{"text":"$OUT","known":false,"glob":false}],"path":"/work/x"}

- name: the context is read
  handler: guest.read
  params: {part: context}
  steps:
    - event:
        type: request
        data: hi
        context: {actor: {run_as: tester}, harness: pi, model: m, workspace: /w, labels: {tier: free}}
      at: "2026-03-10T12:00:00Z"
      expect: DENY
      reason: '[true,0,"tester","pi","m","/w","/w/b",1773144000000,[["tier","free"]],false]'

- name: every account is read
  handler: guest.read
  params: {part: spent}
  steps:
    - event:
        type: request
        data: hi
        context:
          usage: {input_tokens: 7, output_tokens: 3, total_cost_usd: 5}
          user_daily_cost: [{day_utc: "2026-03-10", cost_usd: 9}]
      at: "2026-03-10T12:00:00Z"
      expect: DENY
      reason: '"7,3,0,0,5000000000,0","0,0,0,0,9000000000,0"]'

- name: recent calls are read
  handler: guest.read
  params: {part: recent}
  steps:
    - {shell: ls, expect: DENY, reason: "[]"}
    - {shell: pwd, expect: DENY, reason: '[["ls",false]]'}

- name: the catalog knows some models
  handler: guest.read
  params: {part: catalog}
  steps:
    - {request: hi, expect: DENY, reason: '[["number","bigint"],["undefined","undefined"]]'}

- name: the engine has the event's clock, and web APIs
  handler: guest.read
  params: {part: engine}
  steps:
    - {request: hi, at: "2026-03-10T12:00:00Z", expect: DENY, reason: '[true,"https://example.com/b"]'}

- name: what is not described, hidden or priced is shown as such
  config:
    llm: {providers: [{id: a, kind: anthropic}]}
    policies: {p: {handler: guest.read, factory_params: {part: doubts}}}
  steps:
    - {shell: ls, expect: DENY, reason: '[true,false,"bigint"]'}
    - {tool: run_snippet, expect: DENY, reason: '[false,'}

- name: a changed file is read
  handler: guest.read
  params: {part: files}
  steps:
    - changes: [{path: a, kind: created, after: "new\n"}]
      expect: DENY
      reason: '[["created",null,"new\n","@@ -0,0 +1 @@\n+new\n",false]]'
