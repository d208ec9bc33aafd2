from .dashboard import dashboard_server
from .judge import optimize_judge, optimize_lineups
from .search import optimize
from .settings import SearchSettings
from .teleprompter import ZEPO

__all__ = ["ZEPO", "SearchSettings", "dashboard_server", "optimize", "optimize_judge", "optimize_lineups"]
