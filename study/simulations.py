"""Error rates where the truth is known: of `frm metrics`' verdict, and of `zepo compare`'s intervals."""

from pathlib import Path

from benchmarks import flagging, win_rates
from study.tables import Findings, markdown

_FLAGGING_RUNS, _COMPARE_RUNS, _LABELS = 1000, 400, 40
_JUDGES = (
    *("Good judge with a slot bias", "Nearly perfect judge, no odds", "Judge that guesses"),
    *("MT-Bench, GPT-4", "HANNA coherence, ChatGPT"),
)


def flagged() -> Findings:
    return Findings(tables=["\n".join(flagging.table(_FLAGGING_RUNS, seed=0))])


def compared(data_dir: Path | None) -> Findings:
    judges, rows = win_rates.SIMULATIONS | dict(win_rates.recorded(data_dir)), []
    for name in _JUDGES:
        truth, draw = judges[name]
        found = win_rates.measure(truth, draw, _LABELS, _COMPARE_RUNS)
        held = (f"{100 * found[it]:.1f} %" for it in ("ours", "judge"))
        rows.append((name, *held, *(f"{found[f'{it} width']:.2f}" for it in ("ours", "labels"))))
    return Findings(tables=[markdown(("Judge", "Held", "Judge alone", "Width", "Labels' own"), rows)])
