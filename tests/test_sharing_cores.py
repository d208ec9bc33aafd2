import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("given", "spins"),
    [({}, "2000"), ({"GOMP_SPINCOUNT": "7"}, "7"), ({"OMP_WAIT_POLICY": "active"}, "None")],
)
def test_idle_threads_soon_sleep_unless_the_user_says_otherwise(given, spins):
    others = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    code = "import os, frm; print(os.getenv('GOMP_SPINCOUNT'))"
    assert (
        subprocess.check_output([sys.executable, "-c", code], env=others | given, text=True).strip() == spins
    )
