from .choice import ChoiceProblem, Reading, Showing
from .errors import InputError, ModelError, ZepoError
from .intervals import Estimate
from .judging.pair_files import read_pairs
from .judging.pairs import Pair
from .judging.problem import JudgeProblem
from .models.interface import Backend, Message, OptionQuery, OptionReply, SampleQuery, SampleReply
from .models.loading import load_model
from .models.model import Model
from .progress import show_progress
from .prompts.artifact import PromptArtifact
from .prompts.template import PromptTemplate

__all__ = [
    "Backend",
    "ChoiceProblem",
    "Estimate",
    "InputError",
    "JudgeProblem",
    "Message",
    "Model",
    "ModelError",
    "OptionQuery",
    "OptionReply",
    "Pair",
    "PromptArtifact",
    "PromptTemplate",
    "Reading",
    "SampleQuery",
    "SampleReply",
    "Showing",
    "ZepoError",
    "load_model",
    "read_pairs",
    "show_progress",
]
