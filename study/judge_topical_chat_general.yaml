# Judge: Topical-Chat from the general instruction. Every pair of 24 dialogues is reported.
tasks:
  judge:
    - data: topical_chat
      name: topical_chat_general
      aspect: overall
      source_words: 25
      instruction: Compare the two responses and choose the one with better overall quality.
      template: {user: "{instruction}\n\nInput: {input}\n\nResponse A: {a}\n\nResponse B: {b}\n\nAnswer with the letter A or B."}
models:
  judge: google/flan-t5-large
  paraphraser: HuggingFaceTB/SmolLM2-360M-Instruct
arms: [judge_start, judge_optimised, judge_longer]
corrections: [none, median, both_orders]
seeds: [1]
search:
  judge: {rounds: 3, candidates: 3, items: 60, accept_items: 40, test_items: 360}
