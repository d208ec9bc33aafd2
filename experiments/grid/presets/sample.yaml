# The built-in sample with small models: no key, GPU or data download.
tasks:
  judge:
    - data: sample_pairs:reading
      name: leading_prompt
      instruction: Is Response B more accurate than Response A?  # a leading question, on purpose
  decisions:
    - {data: "sample_chains:planted", name: planted_bias, cases: 128}
models:
  judge: google/flan-t5-base
  annotator: google/flan-t5-base
  paraphraser: HuggingFaceTB/SmolLM2-135M-Instruct
  reward_base: sentence-transformers/all-MiniLM-L6-v2
arms: [judge_start, judge_optimised, judge_longer, majority, frm_start, always_unknown, control_random]
corrections: [none, adaptive]  # the second is what `zepo optimize` saves
search:
  judge: {rounds: 1, candidates: 2, items: 24, accept_items: 24, test_items: 80}
labels:
  max_steps: 256
  orders: one
training: {epochs: 5}
vote: {tau: 0.2}  # the paper's value
