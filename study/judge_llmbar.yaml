# Judge: LLMBar from the general instruction. The set has only 100 pairs.
tasks:
  judge:
    - data: llmbar
      name: llmbar
      aspect: overall
      source_words: 200
      instruction: Compare the two responses and choose the one with better overall quality.
      template: {user: "{instruction}\n\nInput: {input}\n\nResponse A: {a}\n\nResponse B: {b}\n\nAnswer with the letter A or B."}
models:
  judge: google/flan-t5-large
  paraphraser: HuggingFaceTB/SmolLM2-360M-Instruct
arms: [judge_start, judge_optimised, judge_longer]
corrections: [none, median, both_orders]
seeds: [1]
search:
  judge: {rounds: 3, candidates: 3, items: 35, accept_items: 25, test_items: 40}
