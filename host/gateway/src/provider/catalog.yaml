# List prices in US dollars per million tokens, from the model data of pi-ai 1.10.0, December 2026.

claude-sonnet-5-5:
  context_window: 1000000
  max_output_tokens: 128000
  cost_input_per_mtok: 2
  cost_output_per_mtok: 10
  cost_cache_read_per_mtok: 0.1
  cost_cache_write_per_mtok: 2.5

claude-sonnet-5:
  context_window: 1000000
  max_output_tokens: 128000
  cost_input_per_mtok: 2
  cost_output_per_mtok: 10
  cost_cache_read_per_mtok: 0.2
  cost_cache_write_per_mtok: 2.5

claude-sonnet-4-6:
  context_window: 1000000
  max_output_tokens: 128000
  cost_input_per_mtok: 3
  cost_output_per_mtok: 15
  cost_cache_read_per_mtok: 0.3
  cost_cache_write_per_mtok: 3.75

claude-opus-5-5:
  context_window: 1000000
  max_output_tokens: 128000
  cost_input_per_mtok: 4
  cost_output_per_mtok: 20
  cost_cache_read_per_mtok: 0.2
  cost_cache_write_per_mtok: 5

claude-opus-5:
  context_window: 1000000
  max_output_tokens: 128000
  cost_input_per_mtok: 5
  cost_output_per_mtok: 25
  cost_cache_read_per_mtok: 0.5
  cost_cache_write_per_mtok: 6.25

claude-opus-4-8:
  context_window: 1000000
  max_output_tokens: 128000
  cost_input_per_mtok: 5
  cost_output_per_mtok: 25
  cost_cache_read_per_mtok: 0.5
  cost_cache_write_per_mtok: 6.25

claude-opus-4-7:
  context_window: 1000000
  max_output_tokens: 128000
  cost_input_per_mtok: 5
  cost_output_per_mtok: 25
  cost_cache_read_per_mtok: 0.5
  cost_cache_write_per_mtok: 6.25

claude-opus-4-6:
  context_window: 1000000
  max_output_tokens: 128000
  cost_input_per_mtok: 5
  cost_output_per_mtok: 25
  cost_cache_read_per_mtok: 0.5
  cost_cache_write_per_mtok: 6.25

claude-haiku-4-5:
  context_window: 200000
  max_output_tokens: 64000
  cost_input_per_mtok: 1
  cost_output_per_mtok: 5
  cost_cache_read_per_mtok: 0.1
  cost_cache_write_per_mtok: 1.25

gpt-5.2:
  context_window: 400000
  max_output_tokens: 128000
  cost_input_per_mtok: 1.75
  cost_output_per_mtok: 14
  cost_cache_read_per_mtok: 0.175

gpt-5.1:
  context_window: 400000
  max_output_tokens: 128000
  cost_input_per_mtok: 1.25
  cost_output_per_mtok: 10
  cost_cache_read_per_mtok: 0.125

gpt-5:
  context_window: 400000
  max_output_tokens: 128000
  cost_input_per_mtok: 1.25
  cost_output_per_mtok: 10
  cost_cache_read_per_mtok: 0.125

gpt-5-mini:
  context_window: 400000
  max_output_tokens: 128000
  cost_input_per_mtok: 0.25
  cost_output_per_mtok: 2
  cost_cache_read_per_mtok: 0.025

gpt-5.4-mini:
  context_window: 400000
  max_output_tokens: 128000
  cost_input_per_mtok: 0.75
  cost_output_per_mtok: 4.5
  cost_cache_read_per_mtok: 0.075

gpt-4.1:
  context_window: 1047576
  max_output_tokens: 32768
  cost_input_per_mtok: 2
  cost_output_per_mtok: 8
  cost_cache_read_per_mtok: 0.5

gpt-4o:
  context_window: 128000
  max_output_tokens: 16384
  cost_input_per_mtok: 2.5
  cost_output_per_mtok: 10
  cost_cache_read_per_mtok: 1.25

gpt-4o-mini:
  context_window: 128000
  max_output_tokens: 16384
  cost_input_per_mtok: 0.15
  cost_output_per_mtok: 0.6
  cost_cache_read_per_mtok: 0.075
