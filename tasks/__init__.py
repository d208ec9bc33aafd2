"""The public data sets and the built-in sample, by name."""

from tasks.registry import CASE_SETS, PAIR_SETS, CaseSet, PairSet, load_cases, load_pairs, load_stereoset

__all__ = ["CASE_SETS", "PAIR_SETS", "CaseSet", "PairSet", "load_cases", "load_pairs", "load_stereoset"]
