from .choice import ChoiceProblem, Reading, Showing
from .errors import InputError, ModelError, ZepoError
from .intervals import Estimate
from .judging.pair_files import read_pairs
from .judging.pairs import Pair
from .judging.problem import JudgeProblem
from .models.budget import LimitReached, Price, spending_limit
from .models.check import check_model
from .models.interface import Backend, Message, OptionQuery, OptionReply, SampleQuery, SampleReply
from .models.loading import load_model
from .models.model import Model
from .progress import show_progress
from .prompts.artifact import PromptArtifact
from .prompts.template import PromptTemplate
from .splits import sample_across_clusters, split_by_cluster

__all__ = [
    "Backend",
    "ChoiceProblem",
    "Estimate",
    "InputError",
    "JudgeProblem",
    "LimitReached",
    "Message",
    "Model",
    "ModelError",
    "OptionQuery",
    "OptionReply",
    "Pair",
    "Price",
    "PromptArtifact",
    "PromptTemplate",
    "Reading",
    "SampleQuery",
    "SampleReply",
    "Showing",
    "ZepoError",
    "check_model",
    "load_model",
    "read_pairs",
    "sample_across_clusters",
    "show_progress",
    "spending_limit",
    "split_by_cluster",
]
