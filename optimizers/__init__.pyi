from .search import SearchResult, optimize
from .settings import SearchSettings

__all__ = ["SearchResult", "SearchSettings", "optimize"]
