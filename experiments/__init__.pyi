from .grid.config import GridConfig, load_config, load_preset
from .grid.results import GridResults
from .grid.run import run_grid

__all__ = ["GridConfig", "GridResults", "load_config", "load_preset", "run_grid"]
