"""From the stored labels to the folder that ships."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from frm.labelling.records import Step
from frm.scoring.head import BUILTIN, Head
from frm.scoring.loading import load_scorer
from frm.training.settings import TrainingSettings
from frm.training.trainer import train_on_right_answers, train_reward_model
from frm.voting.deciding import decide
from frm.voting.defaults import save_vote
from frm.voting.replay import revote
from frm.voting.vote import Aggregation
from study.builtin.contrasts import contrast_labels
from study.builtin.split import Split, contested
from study.builtin.stored import LARGE_MODEL, Stored
from study.builtin.votes import gain, halves

_TAUS = (0.4, 0.3, 0.2, 0.15, 0.1, 0.05, 0.02)
_AGGREGATIONS: tuple[Aggregation, ...] = ("mean", "min")
_MOST_LOST = 0.01


def rebuild(split: Split, out: Path) -> None:
    labels = [*Stored.load(LARGE_MODEL).labels(split.steps_to_train_on()), *contrast_labels()]
    with TemporaryDirectory() as scratch:
        trained = Path(scratch) / "head"
        summary = train_reward_model(labels, trained, settings=TrainingSettings.preset("head"))
        save_vote(trained, *_best_vote(split, trained))
        out.mkdir(parents=True, exist_ok=True)
        Head.load(trained).save(out)
    (out / "training.json").write_text(summary.model_dump_json(indent=2) + "\n", encoding="utf-8")


def other_heads(split: Split, steps: Sequence[Step]) -> Iterator[Stored]:
    """For the diagnosis alone. The oracle's labels call a wrong validation chain's steps biased."""
    labels = Stored.load("labels").labels(split.steps_to_label())
    cases = [it for own in split.validation().values() for it in contested(own)]
    for name, train in (
        ("annotator-labels", partial(train_reward_model, labels)),
        ("builtin-retrained", partial(train_reward_model, labels, base_model=BUILTIN)),
        ("oracle-labels", partial(train_on_right_answers, cases)),
    ):
        with TemporaryDirectory() as scratch:
            summary = train(
                folder := Path(scratch) / "head", settings=TrainingSettings.preset("head", augment=())
            )
            yield Stored.of(name, load_scorer(folder), steps, source=summary.base_model)


def _best_vote(split: Split, folder: Path) -> tuple[float, Aggregation]:
    """The most accuracy on the validation sets, among votes that lose at most a point on any of them.

    Right answers choose these two settings of the shipped model, and nothing else.
    """
    scorer = load_scorer(folder)
    sets = [part for cases in split.validation().values() for part in halves(cases).values()]
    voted = [(len(it), decide(own), decide(own, scorer=scorer)) for it in sets if (own := contested(it))]

    def merit(vote: tuple[float, Aggregation]) -> tuple[bool, float]:
        gains = [
            gain(revote(scored, tau=vote[0], aggregation=vote[1]), majority).value * len(scored) / size
            for size, majority, scored in voted
        ]
        return min(gains) >= -_MOST_LOST, sum(gains)

    return max(product(_TAUS, _AGGREGATIONS), key=merit)
