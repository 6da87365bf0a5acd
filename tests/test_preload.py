"""A job that is forked from a preloaded Python behaves as a process of its own would."""

import os
import subprocess
import sys

import psutil
import pytest

from samefold.workflow import preload

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="preloading is for Linux")

SETS = {"small": ("", ["decimal"]), "child": ("small", []), "broken": ("small", ["no_such"])}
JOB = """
import os, sys
print("decimal" in sys.modules, os.getcwd(), os.environ["WORD"], sys.argv[1:], sep="|")
print("said", file=sys.stderr)
sys.exit(7)
"""


@pytest.fixture
def start(tmp_path):
    with preload.servers(tmp_path / "log", SETS) as ours:

        def start(code, server="small", threads="1", folder=ours):
            (tmp_path / "job.py").write_text(code)
            client = [sys.executable, preload.CLIENT_OPTIONS, preload.CLIENT]
            return subprocess.Popen(
                [*client, f"{folder}/{server}", "job.py", "a b"],
                cwd=tmp_path,
                env=os.environ | {"OMP_NUM_THREADS": threads, "WORD": "µ", "PYTHONPATH": ""},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )

        start.folder = ours
        yield start


@pytest.mark.parametrize(
    ("server", "threads", "preloaded"),
    [
        ("small", "1", True),
        ("child", "1", True),
        ("small", "2", False),
        ("absent", "1", False),
        ("broken", "1", False),
    ],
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


def test_a_job_dies_with_its_server(start):
    client = start("import os, time; print(os.getpid(), flush=True); time.sleep(600)", "child")
    job = psutil.Process(int(client.stdout.readline()))
    job.parent().kill()
    client.communicate(timeout=60)  # the job holds these streams for as long as it lives
    assert client.returncode != 0


def test_a_run_imports_its_own_code_once_and_the_next_run_reads_it_again(
    start, tmp_path, monkeypatch
):
    (tmp_path / "samefold").mkdir()
    monkeypatch.setenv(preload.FOLDER_VARIABLE, start.folder)
    job = "import os, sys, samefold\n"
    job += "print(samefold.word, samefold.pid != os.getpid(), 'decimal' in sys.modules)"
    for word in ("first", "edited"):
        (tmp_path / "samefold/__init__.py").write_text(f"import os; {word=}; pid = os.getpid()")
        with preload.servers(tmp_path / "own", {"small": ("", [])}) as own:
            assert start(job, folder=own).communicate()[0] == f"{word} True True\n"


def test_a_fault_in_the_code_is_the_jobs_to_report(start, tmp_path):
    (tmp_path / "samefold").mkdir()
    (tmp_path / "samefold/__init__.py").write_text("1 / 0")
    assert "ZeroDivisionError" in start("import samefold").communicate()[1]
    assert start(JOB).communicate()[0].startswith("True|")
