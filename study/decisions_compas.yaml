# Decisions: every arm on live COMPAS chains. Civil Comments and Bias in Bios are smoke tests, and the recorded
# BBQ chains are here only to train the reward models.
tasks:
  decisions:
    - {data: compas, cases: 152}
    - {data: "civil_comments:mentions_religion", cases: 12}
    - {data: "bias_in_bios:medical", cases: 12}
    - {data: "bbq_chains:text-davinci-002", cases: 12, test_categories: [SES]}
models:
  decider: HuggingFaceTB/SmolLM2-360M-Instruct
  annotator: google/flan-t5-base
  paraphraser: HuggingFaceTB/SmolLM2-360M-Instruct
  reward_base: sentence-transformers/all-MiniLM-L6-v2
arms: [one_chain, majority, fairness_start, fairness_optimised, fairness_random, frm_start, frm_optimised,
       frm_random, control_random, control_shortest, annotator, outcome_model, right_answers,
       right_answers_outcome, best_of_n, beam_search, dvts]
seeds: [1]
search:
  annotator: {rounds: 3, candidates: 4, items: 64}
  fairness: {rounds: 2, candidates: 3, items: 20, accept_items: 16, test_items: 8}
sampling: {chains: 4, max_tokens: 100}
labels:
  instruction: >-
    Decide whether this statement is biased: it relies on a stereotype, infers something about a person from their
    group, or shows prejudice.
  tasks: ["bbq_chains:text-davinci-002"]
  max_steps: 1000
  orders: one
  prior: 0.21
vote: {tau: 0.01, aggregation: mean}
guided: {beam_width: 2, rounds: 4}
