# The built-in loops, and the templates from which a custom loop can start.
standard:
  gates: {doom_loop: true, iteration: {max_iterations: 100}}
goal:
  max_rounds: 20
  gates:
    doom_loop: true
    iteration: {max_iterations: 100, per_round: true}
    # An agent resends its history with each call, which would use this up in a dozen.
    token_budget: {max_total_tokens: 300000, count_cache_reads: false}
mission:
  max_rounds: 20
  gates: {doom_loop: true, iteration: {max_iterations: 100, per_round: true}}
safe:
  gates: {iteration: true, token_budget: &uncached {count_cache_reads: false}, doom_loop: true, qualitative_rubric: true}
research:
  gates: {iteration: true, timeout: true, tool_call_budget: true, doom_loop: true}
quality:
  gates: {iteration: true, token_budget: *uncached, doom_loop: true, completion_rubric: true}
blank: {}
