# Copilot's hooks. Its payloads do not name their event, so each is known by its fields.
copilot-cli:
  fields:
    session: /sessionId
    workspace: /cwd
    prompt: /prompt
    tool: /toolName
    arguments: /toolArgs
    result: /toolResult
    result_text: /textResultForLlm
  text_argument: input
  not_from_user:
    - {at: /parentAgentId, is_text: true}
    # It submits a gate's prompt as if the user had written it.
    - {at: /prompt, contains: "[Checkrein]"}
  # It gives its last answer to no hook, but writes it in its log.
  answer_log:
    path: /transcriptPath
    end: [{at: /type, is: hook.start}, {at: /data/input/timestamp, same_as: /timestamp}]
    message: [{at: /type, is: assistant.message}]
    text: /data/content

  replies:
    reminder: {additionalContext: "{{ reminder }}"}

  events:
    # The output of a tool that failed cannot be replaced.
    postToolUseFailure:
      type: tool_result
      when: [{at: /toolName}, {at: /error}]
      fields: {result: /error}
      replies:
        deny: {additionalContext: "{{ reason }}"}
    postToolUse:
      type: tool_result
      when: [{at: /toolResult}]
      replies:
        deny: {modifiedResult: {resultType: success, textResultForLlm: "{{ reason }}"}}
        changed: {modifiedResult: "{{ changed_result }}"}
    preToolUse:
      type: tool_call
      when: [{at: /toolName}]
      replies:
        deny: {permissionDecision: deny, permissionDecisionReason: "{{ reason }}"}
        changed: {modifiedArgs: "{{ changed }}"}
    userPromptSubmitted:
      type: request
      when: [{at: /prompt}]
      replies:
        deny: {decision: block, reason: "{{ reason }}"}
    subagentStop:
      type: ignored
      when: [{at: /stopReason}, {at: /parentAgentId, is_text: true}]
    agentStop:
      type: turn_end
      when: [{at: /stopReason}]
      replies:
        another_turn: {decision: block, reason: "{{ prompt }}"}

  setup:
    settings:
      version: 1
      hooks:
        userPromptSubmitted: &guard [{type: command, bash: "{{ blocking_command }}", timeoutSec: "{{ timeout }}"}]
        preToolUse: *guard
        postToolUse: *guard
        postToolUseFailure: *guard
        agentStop: [{type: command, bash: "{{ yielding_command }}", timeoutSec: "{{ timeout }}"}]
    steps: [Save this as ~/.copilot/hooks/checkrein.json.]
