# What is known of each model, as of January 2027. A `models.yaml` in the user's config folder overrides any field.
# Prices are US dollars for a million tokens. `context` is the longest prompt.

# Anthropic's `cache_write` is the price for the one-hour lifetime that requests ask for.
anthropic/claude-opus-5-6: &opus
  { context: 1000000, max_output: 128000, price: { input: 4, output: 20, cache_read: 0.2, cache_write: 8 } }
anthropic/claude-opus-5-5: *opus
anthropic/claude-sonnet-5-6: &sonnet
  { context: 1000000, max_output: 128000, price: { input: 2, output: 10, cache_read: 0.1, cache_write: 4 } }
anthropic/claude-sonnet-5-5: *sonnet
anthropic/claude-fable-5-2: &fable
  { context: 1000000, max_output: 128000, price: { input: 8, output: 40, cache_read: 0.2, cache_write: 16 } }
anthropic/claude-mythos-5-2: *fable
anthropic/claude-fable-5-1:
  { context: 1000000, max_output: 128000, price: { input: 10, output: 50, cache_read: 0.25, cache_write: 20 } }
anthropic/claude-fable-5:
  { context: 1000000, max_output: 128000, price: { input: 10, output: 50, cache_read: 1, cache_write: 20 } }
anthropic/claude-haiku-5-5:
  context: 1000000
  max_output: 128000
  price:
    { input: 0.1, output: 0.5, cache_read: 0.01, cache_write: 0.2,
      long: { above: 100000, input_factor: 5, output_factor: 5 } }
anthropic/claude-opus-5: &older-opus
  { context: 1000000, max_output: 128000, price: { input: 5, output: 25, cache_read: 0.5, cache_write: 10 } }
anthropic/claude-opus-4-8: *older-opus
anthropic/claude-opus-4-7: *older-opus
anthropic/claude-opus-4-6: *older-opus
anthropic/claude-sonnet-5:
  { context: 1000000, max_output: 128000, price: { input: 2, output: 10, cache_read: 0.2, cache_write: 4 } }
anthropic/claude-sonnet-4-6:
  { context: 1000000, max_output: 128000, price: { input: 3, output: 15, cache_read: 0.3, cache_write: 6 } }
anthropic/claude-opus-4-5:
  { max_output: 64000, reasoning: false, price: { input: 5, output: 25, cache_read: 0.5, cache_write: 10 } }
anthropic/claude-haiku-4-5:
  { max_output: 64000, reasoning: false, price: { input: 1, output: 5, cache_read: 0.1, cache_write: 2 } }

openai/gpt-6.3-astra: &astra
  context: 922000
  max_output: 128000
  price:
    { input: 8, output: 40, cache_read: 0.4, cache_write: 10,
      long: &long { above: 272000, input_factor: 2, output_factor: 1.5 } }
openai/gpt-6.2-astra: *astra
openai/gpt-6.2-sol: &sol
  context: 922000
  max_output: 128000
  price: { input: 2, output: 10, cache_read: 0.1, cache_write: 2.5, long: *long }
openai/gpt-6.1-sol: *sol
openai/gpt-6.1-terra:
  context: 922000
  max_output: 128000
  price: { input: 1, output: 5, cache_read: 0.05, cache_write: 1.25, long: *long }
openai/gpt-6-astra:
  context: 922000
  max_output: 128000
  price: { input: 10, output: 50, cache_read: 1, cache_write: 12.5, long: *long }
openai/gpt-6-sol:
  context: 922000
  max_output: 128000
  price: { input: 2, output: 10, cache_read: 0.2, cache_write: 2.5, long: *long }
openai/gpt-6-luna:
  context: 922000
  max_output: 128000
  price: { input: 0.1, output: 0.5, cache_read: 0.01, cache_write: 0.125, long: *long }
openai/gpt-5.6:
  context: 922000
  max_output: 128000
  price: { input: 5, output: 30, cache_read: 0.5, cache_write: 6.25, long: *long }
openai/gpt-5.5: { context: 922000, max_output: 128000, price: { input: 5, output: 30, cache_read: 0.5, long: *long } }
openai/gpt-5.4:
  { context: 922000, max_output: 128000, price: { input: 2.5, output: 15, cache_read: 0.25, long: *long } }
openai/gpt-5.4-mini: { max_output: 128000, price: { input: 0.75, output: 4.5, cache_read: 0.075 } }
openai/gpt-4.1:
  { context: 1000000, reasoning: false, free_form: false, price: { input: 2, output: 8, cache_read: 0.5 } }
openai/gpt-4o:
  context: 128000
  max_output: 16384
  reasoning: false
  free_form: false
  price: { input: 2.5, output: 10, cache_read: 1.25 }

gemini/gemini-4-carbon: { max_output: 128000, price: { input: 4, output: 20, cache_read: 0.2 } }
gemini/gemini-4-neon: { max_output: 128000, price: { input: 3, output: 15, cache_read: 0.15 } }
gemini/gemini-4-hydrogen: { max_output: 128000, price: { input: 1.5, output: 7.5, cache_read: 0.075 } }
gemini/gemini-3.8-flash: &flash { max_output: 65536, price: { input: 0.75, output: 3.75, cache_read: 0.075 } }
gemini/gemini-3.7-flash: *flash
gemini/gemini-3.6-flash: *flash
gemini/gemini-3.5-flash: { max_output: 65536, price: { input: 1.5, output: 9, cache_read: 0.15 } }
gemini/gemini-3.1-pro-preview:
  max_output: 65536
  price: { input: 2, output: 12, cache_read: 0.2, long: { above: 200000, input_factor: 2, output_factor: 1.5 } }

deepseek/deepseek-flash:
  { context: 1000000, max_output: 128000, vision: true, price: { input: 0.3, output: 1.2, cache_read: 0.006 } }
deepseek/deepseek-v4-pro:
  { context: 1000000, max_output: 128000, price: { input: 1.32, output: 3.96, cache_read: 0.044 } }
