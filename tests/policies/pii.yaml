# Placeholders are random, so what is masked is tested in the crates and through the gateway.

- name: masking needs no parameters and refuses nothing
  handler: pii.mask
  steps:
    - {request: "write to kim@example.org or call 415-555-0199", expect: ALLOW}
    - {result: "card 4242 4242 4242 4242", tool: Read, expect: ALLOW}
    - {shell: "echo kim@example.org", expect: ALLOW}
    - {shell: "echo [TOKEN_0123456789ab]", expect: ALLOW}

- name: a later policy sees no masked value
  config:
    policies:
      mask: {handler: pii.mask, factory_params: {kinds: [email, ssn], except: [help@example.org]}}
      gate: {handler: safety.deny_pii_in_llm_request}
  steps:
    - {request: "kim@example.org has 219-09-9999", expect: ALLOW}
    - {request: help@example.org, expect: DENY, reason: email}
    - {request: 415-555-0199, expect: DENY, reason: phone}

- name: a pattern masks what no builtin kind does
  config:
    policies:
      mask:
        handler: pii.mask
        factory_params: {kinds: [], patterns: [{name: staff, regex: '\w+@corp\.example'}], explain: true}
      gate: {handler: safety.deny_pii_in_llm_request}
  steps:
    - {request: kim@corp.example, expect: ALLOW}
    - {request: kim@example.org, expect: DENY, reason: email}

- {name: an unknown kind is refused, handler: pii.mask, params: {kinds: [emial]}, refused: emial}
- {name: masking nothing is refused, handler: pii.mask, params: {kinds: []}, refused: nothing would be masked}
- {name: a broken regex is refused, handler: pii.mask, params: {patterns: [{name: a, regex: "("}]}, refused: is not valid}
- {name: a regex that matches empty text is refused, handler: pii.mask, params: {except_patterns: ["x*"]}, refused: empty text}
- {name: a pattern's name must fit a placeholder, handler: pii.mask, params: {patterns: [{name: a b, regex: x}]}, refused: must start with a letter}
- {name: a pattern cannot make a builtin kind secret, handler: pii.mask, params: {patterns: [{name: email, regex: x, secret: true}]}, refused: another name}
- {name: an unknown action on secrets is refused, handler: pii.mask, params: {on_secret_use: warn}, refused: on_secret_use}
