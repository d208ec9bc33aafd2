# Every remedy on the verdicts of ChatGPT, Llama-2-70B and Falcon-180B, with GPT-4 as the stronger judge.
# MT-Bench has the first two, under two prompts. GPTInst and Neighbor were built to fool judges.
tasks:
  logs:
    - &natural {data: "llmbar_verdicts:natural", name: Natural, start: Vanilla, escalate_to: GPT-4, together: true}
    - {<<: *natural, data: "llmbar_verdicts:mt_bench", name: MT-Bench, start: Vanilla_NoRules}
    - {<<: *natural, data: "llmbar_verdicts:gptinst", name: GPTInst}
    - {<<: *natural, data: "llmbar_verdicts:neighbor", name: Neighbor}
arms: [judge_start, judge_paper, judge_optimised, judge_panel, judge_pool, judge_cascade, judge_longer]
seeds: [0, 1, 2, 3, 4]  # a seed draws the searches' halves, and the calls that a panel starts with
