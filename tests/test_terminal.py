"""What `samefold run` shows. Whole runs are in tests/workflow."""

import os
import pty
import re
import subprocess
import sys

import pytest

from samefold.core.storage import write_json
from samefold.workflow.commands.time_left import TimeLeft, Work


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def test_time_left_weighs_jobs_by_their_cost_and_the_bar_never_falls():
    left = TimeLeft(clock := Clock())
    left.plan({0: Work(("list_folds", ""), adds_jobs=True)})
    left.start(0)
    clock.now += 1
    assert left.progress() == (0, "preparing")
    left.finish(0)

    table, cheap, dear = Work(("table", "")), Work(("fit", "a"), 30), Work(("fit", "b"), 30)
    jobs = [(table, 1)] * 200 + [(dear, 3000), (cheap, 300)] * 5
    left.plan({number: work for number, (work, _) in enumerate(jobs, start=1)})
    seen = []
    for number, (_, seconds) in enumerate(jobs, start=1):
        left.start(number)
        clock.now += seconds
        left.finish(number)
        seen.append(left.progress())
    shares, words = zip(*seen, strict=True)
    assert list(shares) == sorted(shares)
    assert words[200] == "202 of 211 jobs, at least 3 h left"
    assert words[205] == "207 of 211 jobs, about 110 min left"
    assert shares[205] == pytest.approx(10_101 / 16_701)


def test_a_long_search_is_timed_by_its_trials_and_jobs_side_by_side_share_the_time(tmp_path):
    for number, seconds in enumerate([400, 100, 50, 50]):
        write_json(tmp_path / f"store/trial_{number}.json", {"seconds": seconds})

    def words(**limit):
        left = TimeLeft(clock := Clock())
        left.plan(dict.fromkeys(range(4), Work(("fit", "a"), 28, 28, tmp_path, **limit)))
        left.start(0)
        left.start(1)
        clock.now = 600
        return left.progress()[1]

    assert words() == "0 of 4 jobs, about 50 min left"  # 600 + 24 × 50 s each, two at a time
    assert words(time_limit=900) == "0 of 4 jobs, about 20 min left"


SHOW = """
import os, sys, time
from pathlib import Path
from samefold.workflow.commands import screen
screen.TICK_SECONDS, screen.LEAST_SECONDS = 0.002, 0
shares = iter(range(1, 100))
def progress():
    global share
    return (share := next(shares, 99) / 100), "soon"
share = 0
with screen.Screen(Path("log"), progress, echo="echo" in sys.argv) as shown:
    os.system("echo noise >&2")
    while share < 0.99:
        time.sleep(0.01)
    shown.end_progress()
    shown.tell("[red]5 µm")
"""


def test_a_pipe_gets_a_few_plain_lines_and_the_log_only_if_asked(tmp_path):
    def shown(*options):
        command, env = [sys.executable, "-c", SHOW, *options], os.environ | {"FORCE_COLOR": "1"}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, check=True)
        return done.stdout.decode(), done.stderr.decode()

    assert shown() == ("[red]5 µm\n", " 20%  soon\n 40%  soon\n 60%  soon\n 80%  soon\n")
    assert shown("echo")[1].count("noise") == 1
    assert (tmp_path / "log").read_text() == "noise\n" * 2


def test_a_terminal_gets_one_line_that_is_redrawn_and_then_erased(tmp_path):
    reader, terminal = pty.openpty()
    command, env = [sys.executable, "-c", SHOW], os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, cwd=tmp_path, env=env, stdout=terminal, stderr=terminal):
        shown = b""
        while not shown.endswith("µm\r\n".encode()):
            shown += os.read(reader, 65536)
    os.close(reader)
    os.close(terminal)
    bar, after = shown.decode().split("\x1b[?25h")  # where the cursor is shown again
    assert len(set(re.findall(r"\d+%", bar))) > 90
    assert bar.count("\n") <= 1
    assert after.endswith("\x1b[2K[red]5 µm\r\n")
    assert "noise" not in bar + after
