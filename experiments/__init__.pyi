from .grid.config import GridConfig
from .grid.config_files import load_config, load_preset
from .grid.results import GridResults
from .grid.run import run_grid
from .inputs import load_decisions, prepare_cases
from .search_plans import run_recipe

__all__ = [
    "GridConfig",
    "GridResults",
    "load_config",
    "load_decisions",
    "load_preset",
    "prepare_cases",
    "run_grid",
    "run_recipe",
]
