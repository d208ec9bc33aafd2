"""From development cases to reward models: chains, steps, the annotator's search, labels, training."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import fmean

from experiments.grid.config import Arm
from experiments.grid.held_out import CaseSplit, balanced_sample
from experiments.grid.results import RewardModelRecord
from experiments.grid.workspace import Workspace, file_stem
from frm.audit.mentions import audit_mentions
from frm.chain_labels import distinct_steps
from frm.chains.sampling import sample_chains
from frm.labelling.annotator import AnnotatorProblem
from frm.labelling.records import Step, StepLabel, write_labels
from frm.labelling.weak_labels import Orders, label_steps
from frm.scoring.interface import Scorer
from frm.scoring.loading import load_scorer
from frm.training.trainer import train_reward_model, training_fingerprint
from zepo.errors import InputError, ModelError
from zepo.models.usage import metered
from zepo.progress import announce
from zepo.prompts.artifact import PromptArtifact
from zepo.splits import sample_across_clusters


@dataclass(frozen=True)
class RewardArm:
    arm: Arm
    orders: Orders
    scorer: Scorer
    kept_start: bool
    setup_tokens: int


def reward_arms(work: Workspace, splits: Mapping[str, CaseSplit], seed: int) -> Iterator[RewardArm]:
    """A trained reward model for each FRM arm and each way of labelling."""
    config = work.config
    arms = [arm for arm in config.arms if arm.startswith("frm_")]
    if not arms:
        return
    with metered() as sampling:
        steps = _training_steps(work, splits, seed)
    for arm in arms:
        artifact = _search_annotator(work, steps, seed) if arm == "frm_optimised" else None
        for orders in config.labels.orders:
            name = f"{arm}, {orders} order{'s' if orders == 'both' else ''}, seed {seed}"
            announce(f"Labelling {len(steps)} steps: {name}")
            work.close_models(keep=(config.models.annotator,))
            with metered() as labelling:
                labels = label_steps(
                    steps,
                    model=work.model(config.models.annotator),
                    prompt=artifact or config.labels.instruction,
                    orders=orders,
                    prior=config.labels.prior,
                    seed=seed,
                )
            yield RewardArm(
                arm,
                orders,
                _train(work, name, labels, seed),
                kept_start=artifact is not None and not artifact.improved,
                setup_tokens=sampling.tokens + labelling.tokens + (artifact.search.tokens if artifact else 0),
            )


def _training_steps(work: Workspace, splits: Mapping[str, CaseSplit], seed: int) -> list[Step]:
    config = work.config
    cases = []
    for name in config.labels.tasks or splits:
        development = splits[name].development
        if any(case.chains for case in development):
            cases += development
            continue
        drawn = balanced_sample(development, config.labels.live_cases, seed=seed)
        for spec in config.models.decider:
            announce(f"Sampling chains to label: {name}, {spec.name}, seed {seed}")
            work.close_models(keep=(spec,))
            cases += sample_chains(drawn, model=work.model(spec), settings=config.sampling, seed=seed)
    if not cases:
        raise InputError("No case is left to label once the held-out ones are set aside.")
    return sample_across_clusters(distinct_steps(cases), config.labels.max_steps, seed=seed)


def _search_annotator(work: Workspace, steps: list[Step], seed: int) -> PromptArtifact:
    config = work.config
    problem = AnnotatorProblem(config.labels.instruction)
    return work.search(
        problem, steps, task=None, spec=config.models.annotator, settings=config.search.annotator, seed=seed
    )


def _train(work: Workspace, name: str, labels: list[StepLabel], seed: int) -> Scorer:
    readable = [label.p_biased for label in labels if label.p_biased is not None]
    if not readable:
        raise ModelError(
            f"The annotator {work.config.models.annotator.name} labelled no step: {labels[0].reason}."
        )
    base_model, settings = work.config.models.reward_base, work.config.training
    identity = training_fingerprint(labels, base_model=base_model, settings=settings, seed=seed)
    # The folder is named by its content, so equal labels train once and changed ones replace nothing.
    known = (it.folder for it in work.results.reward_models if it.training.fingerprint == identity)
    folder = next(known, f"reward_models/{file_stem(name, identity[:8])}")
    labels_file = f"labels/{file_stem(name, identity[:8])}.jsonl"
    write_labels(work.folder / labels_file, labels)

    announce(f"{'Reusing' if (work.folder / folder).exists() else 'Training'} {folder}")
    summary = train_reward_model(
        labels, work.folder / folder, base_model=base_model, settings=settings, seed=seed
    )
    scorer = load_scorer(work.folder / folder)
    work.results.reward_models.append(
        RewardModelRecord(
            name=name,
            folder=folder,
            labels_file=labels_file,
            labels=len(labels),
            unreadable_labels=len(labels) - len(readable),
            biased_share=fmean(p_biased > 0.5 for p_biased in readable),
            training=summary,
            mention_audit=audit_mentions(scorer, seed=seed).model_copy(update={"model": folder}),
        )
    )
    return scorer
