"""A real one-node SLURM with fake GPUs, and a real conda."""

import os
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from builders import ROOT

ASKED_FOR = bool(os.environ.get("SAMEFOLD_PLATFORM"))

SLURM_CONF = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={dir}/munge.socket
StateSaveLocation={dir}/state
SlurmdSpoolDir={dir}/spool
SlurmctldPidFile={dir}/slurmctld.pid
SlurmdPidFile={dir}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
ReturnToService=2
KillWait=2
MinJobAge=3600
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=32000 Gres=gpu:fake:2
PartitionName=cpu Nodes={host} Default=YES
PartitionName=gpu Nodes={host}
"""

# It runs with a network of its own that has only loopback. The config must be at /etc/slurm,
# because the executor hides SLURM_CONF from its inner srun.
START = """
set -e
ip link set lo up && ip addr add 127.0.0.2/8 dev lo
mount --bind . /etc/slurm
mknod gpu0 c 1 3 && mknod gpu1 c 1 3
mungekey -c -k munge.key
munged -F -f --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" \
    --pid-file="$PWD/munge.pid" --seed-file="$PWD/munge.seed" &
until [ -S munge.socket ]; do sleep 0.1; done
slurmctld -D & slurmd -D & wait
"""


def unavailable(reason):
    """Under `make test-platform` nothing may skip."""
    (pytest.fail if ASKED_FOR else pytest.skip)(f"{reason}; run by `make conda test-platform`")


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """The words that, put before a command, run it in the cluster's network."""
    if (
        not ASKED_FOR
        or not all(map(shutil.which, ("slurmctld", "munged", "ip")))
        or os.geteuid() != 0
    ):
        unavailable("needs root, and Debian's slurm-wlm, munge and iproute2")
    folder, host = tmp_path_factory.mktemp("slurm"), socket.gethostname().split(".")[0]
    (folder / "slurm.conf").write_text(SLURM_CONF.format(dir=folder, host=host))
    (folder / "gres.conf").write_text(f"Name=gpu Type=fake File={folder}/gpu[0-1]\n")
    with (folder / "daemons.log").open("w") as log:
        daemons = subprocess.Popen(
            ["unshare", "--net", "--mount", "bash", "-c", START],
            cwd=folder,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    inside = ["nsenter", f"--target={daemons.pid}", "--net", "--mount", "--wd=."]
    try:
        for _ in range(120):
            time.sleep(0.5)
            if daemons.poll() is not None:
                unavailable(f"SLURM did not start: {(folder / 'daemons.log').read_text()}")
            if b"idle" in subprocess.run([*inside, "sinfo"], capture_output=True).stdout:
                break
        else:
            pytest.fail(f"SLURM's node never came up: {(folder / 'daemons.log').read_text()}")
        yield inside
        subprocess.run([*inside, "scancel", "--user=root"], check=False)
    finally:
        if daemons.poll() is None:
            os.killpg(daemons.pid, signal.SIGKILL)
        daemons.wait()


@pytest.fixture(scope="session")
def conda_env():
    """This process's environment, with the conda that `make conda` installs on its PATH."""
    folder = Path(os.environ.get("SAMEFOLD_CONDA", ROOT / ".venv/conda")) / "condabin"
    if not ASKED_FOR or not (folder / "conda").exists():
        unavailable("needs conda and 5 GB for its environments")
    return os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
