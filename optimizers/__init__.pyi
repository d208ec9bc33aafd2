from .dashboard import dashboard_server
from .judge import optimize_judge
from .search import SearchResult, optimize
from .settings import SearchSettings
from .teleprompter import ZEPO

__all__ = ["ZEPO", "SearchResult", "SearchSettings", "dashboard_server", "optimize", "optimize_judge"]
