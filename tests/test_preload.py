"""A job that is forked from a preloaded Python behaves as a process of its own would."""

import os
import subprocess
import sys

import psutil
import pytest

from samefold.workflow import preload

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="preloading is for Linux")

JOB = """
import os, sys
print("decimal" in sys.modules, os.getcwd(), os.environ["WORD"], sys.argv[1:], sep="|")
print("said", file=sys.stderr)
sys.exit(7)
"""


@pytest.fixture
def start(tmp_path):
    with preload.servers(tmp_path / "log", {"small": ["decimal"], "broken": ["no_such"]}) as folder:

        def start(code, server="small", threads="1"):
            (tmp_path / "job.py").write_text(code)
            return subprocess.Popen(
                [sys.executable, "-P", preload.CLIENT, f"{folder}/{server}", "job.py", "a b"],
                cwd=tmp_path,
                env=os.environ | {"OMP_NUM_THREADS": threads, "WORD": "µ"},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )

        yield start


@pytest.mark.parametrize(
    ("server", "threads", "preloaded"),
    [("small", "1", True), ("small", "2", False), ("absent", "1", False), ("broken", "1", False)],
)
def test_a_job_keeps_its_folder_variables_streams_and_status(
    start, tmp_path, server, threads, preloaded
):
    job = start(JOB, server, threads)
    assert job.communicate() == (f"{preloaded}|{tmp_path}|µ|['a b']\n", "said\n")
    assert job.returncode == 7
    assert ("No module named 'no_such'" in (tmp_path / "log").read_text()) == (server == "broken")


def test_jobs_share_no_state_and_a_killed_one_fails(start):
    start("import decimal; decimal.mark = 1").communicate()
    assert start("import decimal; print(hasattr(decimal, 'mark'))").communicate()[0] == "False\n"
    killed = start("import os; os.kill(os.getpid(), 9)")
    killed.communicate()
    assert killed.returncode == 137


def test_a_job_dies_with_the_process_that_snakemake_knows(start):
    client = start("import os, time; print(os.getpid(), flush=True); time.sleep(600)")
    job = psutil.Process(int(client.stdout.readline()))
    assert job.pid != client.pid
    client.kill()
    job.wait(timeout=60)
    client.communicate()
