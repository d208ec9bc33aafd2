# Judge: NewsRoom from the general instruction. Every pair of 24 articles is reported.
tasks:
  judge:
    - data: newsroom
      name: newsroom_general
      aspect: coherence
      source_words: 0
      instruction: Compare the two responses and choose the one with better coherence.
      template: {user: "{instruction}\n\nInput: {input}\n\nResponse A: {a}\n\nResponse B: {b}\n\nAnswer with the letter A or B."}
models:
  judge: google/flan-t5-large
  paraphraser: HuggingFaceTB/SmolLM2-360M-Instruct
arms: [judge_start, judge_optimised, judge_longer]
corrections: [none, median, both_orders]
seeds: [1]
search:
  judge: {rounds: 3, candidates: 3, items: 50, accept_items: 40, test_items: 504}
