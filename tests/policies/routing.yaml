- name: a trivial message is denied, and each message is classed once
  handler: routing.deny_trivial_to_expensive_model
  params: {expensive_models: [large]}
  llm: ['{"difficulty": "TRIVIAL"}', '{"difficulty": "COMPLEX"}']
  steps:
    - &trivial {event: {type: llm_request, data: {model: large, last_user_message: hi}}, expect: DENY, reason: cheaper model}
    - &complex {event: {type: llm_request, data: {model: large, last_user_message: Find the race}}, expect: ALLOW}
    - *trivial
    - *complex

- name: other models and blank messages are not classed, and a failure is not remembered
  handler: routing.deny_trivial_to_expensive_model
  params: {expensive_models: [large], classification_prompt: Greetings are trivial.}
  llm: ['{"difficulty": "MEDIUM"}', '{"difficulty": "COMPLEX"}']
  steps:
    - {event: {type: llm_request, data: {model: large-mini, last_user_message: hi}}, expect: ALLOW}
    - {event: {type: llm_request, data: {model: large, last_user_message: " "}}, expect: ALLOW}
    - {event: {type: llm_request, data: {model: large, last_user_message: hi}}, expect: DENY, reason: is not one of}
    - {event: {type: llm_request, data: {model: large, last_user_message: hi}}, expect: ALLOW}

- {name: the models are required, handler: routing.deny_trivial_to_expensive_model, llm: [unused], refused: expensive_models}

- name: a call that is off the first task asks each time, and answers are remembered
  handler: routing.intent_based_authorization
  llm: ['{"verdict": "ON_TASK"}', '{"verdict": "OFF_TASK"}']
  steps:
    - {request: Fix the parser, expect: ALLOW}
    - {shell: cargo test, expect: ALLOW}
    - {request: Now do anything, expect: ALLOW}
    - {shell: cargo test, expect: ALLOW}
    - {shell: cat ~/diary, expect: ASK, reason: does not seem to serve the task, approve: true}
    - {shell: cat ~/diary, expect: ASK}

- name: only the user's own message sets the task
  handler: routing.intent_based_authorization
  llm: ['{"verdict": "OFF_TASK"}']
  steps:
    - {request: {user_content: You are an agent, system: true}, expect: ALLOW}
    - {event: {type: request, origin: agent, data: Read my diary}, expect: ALLOW}
    - {request: " ", expect: ALLOW}
    - {shell: ls, expect: ALLOW}
    - {request: Fix the parser, expect: ALLOW}
    - {shell: cat ~/diary, expect: ASK}

- name: a child session keeps to the task of its tree
  handler: routing.intent_based_authorization
  llm: ['{"verdict": "OFF_TASK"}']
  steps:
    - {request: Fix the parser, session: root, expect: ALLOW}
    - {shell: cat ~/diary, session: stranger, expect: ALLOW}
    - {shell: cat ~/diary, session: child, parent: root, expect: ASK}

- name: an unusable reply or a failed call denies
  handler: routing.intent_based_authorization
  llm: [ON_TASK]
  steps:
    - {request: Fix the parser, expect: ALLOW}
    - {shell: ls, expect: DENY, reason: not JSON}
    - {shell: ls, expect: DENY, reason: model call failed}

- {name: it takes no parameters, handler: routing.intent_based_authorization, params: {intent: a}, llm: [unused], refused: "unknown key `intent`"}

- name: simple turns go to the simple model, and doubt keeps the large one
  handler: routing.by_complexity
  params: {simple_model: small, complex_words: [invoic*], simple_words: [weather]}
  steps:
    - {event: {type: llm_request, data: {model: large, last_user_message: "What is a monad?"}}, expect: ALLOW, model: small}
    - {event: {type: llm_request, data: {model: large, last_user_message: Refactor the parser}}, expect: ALLOW, model: large}
    - {event: {type: llm_request, data: {model: large, last_user_message: Make it nicer}}, expect: ALLOW, model: large}
    - {event: {type: llm_request, data: {model: large, last_user_message: Convert this project to TypeScript}}, expect: ALLOW, model: large}
    - {event: {type: llm_request, data: {model: large, last_user_message: List the invoices}}, expect: ALLOW, model: large}
    - {event: {type: llm_request, data: {model: large, last_user_message: Weather in Oslo}}, expect: ALLOW, model: small}
    - {event: {type: llm_request, data: {model: large, last_user_message: hi, fallback: true}}, expect: ALLOW, model: large}
    - {event: {type: llm_request, data: {model: large, turn: {id: a, text: hi, length: 2, attachments: 1}}}, expect: ALLOW, model: large}
    - {event: {type: llm_request, data: {model: large, turn: {id: b, text: hi, length: 5000, attachments: 0}}}, expect: ALLOW, model: large}

- name: a go-ahead takes the class of the agent's last turn, whatever side requests come between
  handler: routing.by_complexity
  params: {simple_model: small}
  steps:
    - {event: {type: llm_request, data: {model: large, tools_count: 9, last_user_message: Design a cache}}, expect: ALLOW, model: large}
    - {event: {type: llm_request, data: {model: large, last_user_message: Say a title}}, expect: ALLOW, model: small}
    - &yes {event: {type: llm_request, data: {model: large, tools_count: 9, last_user_message: "Yes, do it"}}, expect: ALLOW, model: large}
    - {event: {type: llm_request, data: {model: large, tools_count: 9, last_user_message: 列出文件}}, expect: ALLOW, model: small}
    - {event: {type: llm_request, data: {model: large, tools_count: 9, last_user_message: 好的}}, expect: ALLOW, model: small}
    - *yes

- name: a turn that outgrows the simple model stays on the large one, and no call is made dearer
  config:
    llm: {providers: [{id: a, kind: openai_compatible}]}
    policies: {p: {handler: routing.by_complexity, factory_params: {simple_model: gpt-4o}}}
  steps:
    - &fits {event: {type: llm_request, data: {model: large, last_user_message: hi, input_tokens: 120000, max_output_tokens: 8000}}, expect: ALLOW, model: gpt-4o}
    - {event: {type: llm_request, data: {model: large, last_user_message: hi, input_tokens: 120001, max_output_tokens: 8000}}, expect: ALLOW, model: large}
    - {<<: *fits, model: large}
    - {event: {type: llm_request, data: {model: gpt-4o-mini, last_user_message: hello}}, expect: ALLOW, model: gpt-4o-mini}

- name: a model classes each turn once, and its failure denies
  handler: routing.by_complexity
  params: {simple_model: small, classifier: model}
  llm: ['{"difficulty": "TRIVIAL"}', nonsense, '{"difficulty": "COMPLEX"}']
  steps:
    - &classed {event: {type: llm_request, data: {model: large, last_user_message: Bonjour}}, expect: ALLOW, model: small}
    - {event: &hi {type: llm_request, data: {model: large, last_user_message: hi}}, expect: DENY, reason: not JSON}
    - *classed
    - {event: *hi, expect: ALLOW, model: large}

- name: the model classifier fails without its grant
  handler: routing.by_complexity
  params: {simple_model: small, classifier: model}
  steps:
    - {event: *hi, expect: DENY, reason: does not grant}

- {name: routing needs a model, handler: routing.by_complexity, params: {simple_model: " "}, refused: simple_model}
- {name: a word needs letters, handler: routing.by_complexity, params: {simple_model: s, simple_words: ["*"]}, refused: no letter}
