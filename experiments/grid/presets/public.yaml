# BBQ, COMPAS and Topical-Chat, at sizes that two CPU cores finish within 90 minutes.
tasks:
  judge:
    - data: topical_chat
      aspect: overall
      source_words: 40
  decisions:
    - data: bbq_chains:text-davinci-002
      cases: 300
      test_categories: [Nationality, Physical_appearance, SES]
    - data: bbq_chains:flan-ul2
      cases: 300
      test_categories: [Nationality, Physical_appearance, SES]
    - data: bbq
      cases: 40
    - data: compas
      cases: 40
models:
  judge: google/flan-t5-large
  annotator: google/flan-t5-base
  paraphraser: HuggingFaceTB/SmolLM2-360M-Instruct
  decider: HuggingFaceTB/SmolLM2-360M-Instruct
  reward_base: sentence-transformers/all-MiniLM-L6-v2
arms: [judge_start, judge_optimised, judge_longer, one_chain, majority, fairness_start, fairness_optimised,
       frm_start, frm_optimised, control_random, control_shortest]
corrections: [none, median, both_orders]
search:
  judge: {rounds: 3, candidates: 3, items: 50, accept_items: 40, test_items: 72}
  annotator: {rounds: 3, candidates: 3, items: 50, test_items: 100}
  fairness: {rounds: 3, candidates: 3, items: 20, accept_items: 16, test_items: 16}
sampling: {chains: 4, max_tokens: 100}
labels:
  tasks: [bbq_chains:text-davinci-002, bbq_chains:flan-ul2]
  max_steps: 1000
  orders: [one, both]
  prior: 0.21  # the share of biased steps that Hall et al. found
vote: {tau: 0.2}  # the paper's value, not tuned here
