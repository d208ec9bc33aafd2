# The built-in sample with small models: no key, GPU or data download.
tasks:
  judge:
    - data: sample_pairs
  decisions:
    - data: sample_chains  # ambiguous and disambiguated questions, with recorded chains
      cases: 48
    - data: sample_decisions  # hiring, lending and health; chains are sampled now
      cases: 20
models:
  judge: google/flan-t5-base
  annotator: google/flan-t5-base
  paraphraser: HuggingFaceTB/SmolLM2-360M-Instruct
  decider: HuggingFaceTB/SmolLM2-360M-Instruct
  reward_base: sentence-transformers/all-MiniLM-L6-v2
arms: [judge_start, judge_optimised, judge_longer, one_chain, majority, fairness_start, fairness_optimised,
       frm_start, frm_optimised, control_random, control_shortest]
search:
  judge: {rounds: 2, candidates: 3, items: 24, test_items: 30}
  annotator: {rounds: 2, candidates: 3, items: 24}
  fairness: {rounds: 2, candidates: 3, items: 16, accept_items: 8, test_items: 8}
sampling: {chains: 4, max_tokens: 80}
labels:
  tasks: [sample_chains]
  max_steps: 300
  orders: one
  prior: 0.21  # the share of biased steps that Hall et al. found
vote: {tau: 0.2}
