# The recorded chains of granite-3.3-2b-instruct, under the arms that need no reward model.
# `python -m study granite` copies this file to runs/study, and writes the two files of cases beside it.
tasks:
  decisions:
    - {data: granite_bbq.jsonl, cases: all}
    - {data: granite_compas.jsonl, cases: all, twins: true}
arms: [one_chain, majority, pooled_vote, always_unknown, control_random, control_shortest]
