"""Models, prompts and the pairwise judge.

The public names are listed in __init__.pyi, and each is imported when it is first used.
"""

import os

from zepo.public import attach

# By default torch's idle threads spin for milliseconds, on the very cores that another job is waiting for.
# OpenMP reads this once, when torch is imported.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "2000")

__getattr__, __dir__, __all__ = attach(__name__, __file__, {})
