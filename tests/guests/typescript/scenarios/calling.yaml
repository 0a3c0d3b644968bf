- name: a model answers in text and in JSON, which must fit
  handler: guest.consult
  llm: [Fine, '{"risk": 2}', Fine, '{"risk": "high"}']
  steps:
    - {request: one, expect: DENY, reason: "Fine, risk 2"}
    - {request: two, expect: DENY, reason: does not fit the schema}

- name: a server answers
  handler: guest.fetch
  http: [{url: "https://example.com/a", status: 404, body: gone}]
  steps:
    - {request: "https://example.com/a", expect: DENY, reason: 404 gone}
    - {request: "endpoint?", expect: DENY, reason: "endpoint: false"}
