"""Why a cluster's job ended early, from the words of SLURM, PBS, SGE or LSF."""

import re
from dataclasses import dataclass
from typing import Self

_TIME = r"TIMEOUT|DUE TO TIME LIMIT|(walltime|cput) \d+ exceeded|TERM_RUNLIMIT|\bh_rt\b"
_MEMORY = r"OUT_OF_MEMORY|oom.kill|memory limit|mem \w+ exceeded|TERM_MEMLIMIT|h_vmem|MemoryError"
_SCHEDULERS = r"slurmstepd|\*\*\* JOB|PBS:|TERM_[A-Z]"
LAST_LINES = 3

QUEUE_IS_FULL = re.compile(r"MaxSubmit|per-user limit|jobs are allowed|job threshold", re.I)
"""A refusal that lasts only until one of the user's jobs ends."""
NEVER_STARTS = re.compile(r"Partition(TimeLimit|NodeLimit|Config)|PerJob|Invalid(Account|QOS)")
"""SLURM accepts such a job, and leaves it in the queue for good."""


def is_for_memory(words: str) -> bool:
    return bool(re.search(_MEMORY, words, re.I))


@dataclass(frozen=True)
class Ending:
    words: str
    """The scheduler's, or else the last that the job printed."""
    time: bool
    memory: bool
    """Whether it ran out of that."""

    @classmethod
    def of(cls, status: list[str], output: str) -> Self:
        # A shell quotes a command that was killed, and its settings would bury the cause.
        output = re.sub(r"<<< '\{.*", "<<< …", output)
        lines = [line.strip() for line in output.splitlines() if line.strip()]
        told = [line for line in lines if re.search(f"{_SCHEDULERS}|{_TIME}|{_MEMORY}", line, re.I)]
        words = "\n".join(dict.fromkeys(filter(None, [*status, *(told or lines)[-LAST_LINES:]])))
        return cls(words, bool(re.search(_TIME, words)), is_for_memory(words))

    @property
    def cause(self) -> str:
        lacked = " and ".join(name for name in ("time", "memory") if getattr(self, name))
        return f"ran out of {lacked}" if lacked else "ended before its work was done"

    @property
    def remedy(self) -> str:
        if self.memory:
            return "Raise max_mem_mb or retries in the profile."
        return "Raise max_runtime or retries in the profile." if self.time else ""
