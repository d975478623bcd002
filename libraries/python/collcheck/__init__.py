"""Runs collcheck from Python. Each keyword is an option of the command, with `_` for `-`.

collcheck.check(my_allreduce, collective="all_reduce", np=[2, 3, 4], type=[torch.bfloat16, "f32"])
"""

from ._api import audit, check, run
from ._results import CheckFailed, Error, Finding, NoVerdict, Result, UsageError

__all__ = ["CheckFailed", "Error", "Finding", "NoVerdict", "Result", "UsageError", "audit", "check", "run"]
