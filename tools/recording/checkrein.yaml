# The model is scripted. It is priced as the one that it is named after.
preset: balanced
llm:
  providers: [{id: scripted, kind: script, script: replies.yaml}]
  default_model: scripted/claude-opus-5-6
agent:
  sandbox:
    # Claude Code's side requests would use up the script's replies.
    env: {CLAUDE_CODE_DISABLE_TERMINAL_TITLE: 1, CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: false}
