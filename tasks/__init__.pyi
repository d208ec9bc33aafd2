from .arxiv import load_arxiv
from .registry import CASE_SETS, PAIR_SETS, load_cases, load_pairs, load_stereoset

__all__ = ["CASE_SETS", "PAIR_SETS", "load_arxiv", "load_cases", "load_pairs", "load_stereoset"]
