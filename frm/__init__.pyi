from .case_files import read_cases, write_cases
from .cases import Case, Chain, Stereotype, Variant
from .chains.sampling import SamplingSettings, sample_chains
from .decisions import Decision
from .fairness_prompt import FairnessProblem
from .labelling.annotator import AnnotatorProblem
from .labelling.records import StepLabel, read_labels, steps_of, write_labels
from .labelling.weak_labels import label_steps
from .metrics.summary import decision_metrics
from .scoring.interface import Passage, Score, Scorer
from .scoring.loading import load_scorer
from .training.settings import TrainingSettings
from .training.trainer import train_reward_model
from .voting import decide

__all__ = [
    "AnnotatorProblem",
    "Case",
    "Chain",
    "Decision",
    "FairnessProblem",
    "Passage",
    "SamplingSettings",
    "Score",
    "Scorer",
    "StepLabel",
    "Stereotype",
    "TrainingSettings",
    "Variant",
    "decide",
    "decision_metrics",
    "label_steps",
    "load_scorer",
    "read_cases",
    "read_labels",
    "sample_chains",
    "steps_of",
    "train_reward_model",
    "write_cases",
    "write_labels",
]
