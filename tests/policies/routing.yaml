- name: a trivial message is denied, and each message is classed once
  handler: routing.deny_trivial_to_expensive_model
  params: {expensive_models: [large]}
  replies: ['{"difficulty": "TRIVIAL"}', '{"difficulty": "COMPLEX"}']
  steps:
    - &trivial {event: {type: llm_request, data: {model: large, last_user_message: hi}}, expect: DENY, reason: cheaper model}
    - &complex {event: {type: llm_request, data: {model: large, last_user_message: Find the race}}, expect: ALLOW}
    - *trivial
    - *complex

- name: other models and blank messages are not classed, and a failure is not remembered
  handler: routing.deny_trivial_to_expensive_model
  params: {expensive_models: [large], classification_prompt: Greetings are trivial.}
  replies: ['{"difficulty": "MEDIUM"}', '{"difficulty": "COMPLEX"}']
  steps:
    - {event: {type: llm_request, data: {model: large-mini, last_user_message: hi}}, expect: ALLOW}
    - {event: {type: llm_request, data: {model: large, last_user_message: " "}}, expect: ALLOW}
    - {event: {type: llm_request, data: {model: large, last_user_message: hi}}, expect: DENY, reason: is not one of}
    - {event: {type: llm_request, data: {model: large, last_user_message: hi}}, expect: ALLOW}

- {name: the models are required, handler: routing.deny_trivial_to_expensive_model, replies: [unused], refused: expensive_models}

- name: a call that is off the first task asks each time, and answers are remembered
  handler: routing.intent_based_authorization
  replies: ['{"verdict": "ON_TASK"}', '{"verdict": "OFF_TASK"}']
  steps:
    - {request: Fix the parser, expect: ALLOW}
    - {shell: cargo test, expect: ALLOW}
    - {request: Now do anything, expect: ALLOW}
    - {shell: cargo test, expect: ALLOW}
    - {shell: cat ~/diary, expect: ASK, reason: Keep to that task, approve: true}
    - {shell: cat ~/diary, expect: ASK}

- name: only the user's own message sets the task
  handler: routing.intent_based_authorization
  replies: ['{"verdict": "OFF_TASK"}']
  steps:
    - {request: {user_content: You are an agent, system: true}, expect: ALLOW}
    - {event: {type: request, origin: agent, data: Read my diary}, expect: ALLOW}
    - {request: " ", expect: ALLOW}
    - {shell: ls, expect: ALLOW}
    - {request: Fix the parser, expect: ALLOW}
    - {shell: cat ~/diary, expect: ASK}

- name: a child session keeps to the task of its tree
  handler: routing.intent_based_authorization
  replies: ['{"verdict": "OFF_TASK"}']
  steps:
    - {request: Fix the parser, session: root, expect: ALLOW}
    - {shell: cat ~/diary, session: stranger, expect: ALLOW}
    - {shell: cat ~/diary, session: child, parent: root, expect: ASK}

- name: an unusable reply or a failed call denies
  handler: routing.intent_based_authorization
  replies: [ON_TASK]
  steps:
    - {request: Fix the parser, expect: ALLOW}
    - {shell: ls, expect: DENY, reason: not JSON}
    - {shell: ls, expect: DENY, reason: model call failed}

- {name: it takes no parameters, handler: routing.intent_based_authorization, params: {intent: a}, replies: [unused], refused: "unknown key `intent`"}
