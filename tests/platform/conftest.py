"""A real one-node SLURM with fake GPUs, with accounting and without; and a real conda."""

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
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=task=1
JobAcctGatherParams=OverMemoryKill
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=32000 Gres=gpu:fake-80gb:2
PartitionName=cpu Nodes={host} Default=YES
PartitionName=gpu Nodes={host}
PartitionName=brief Nodes={host} MaxTime=5
"""
ACCOUNTING_CONF = """\
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePass={dir}/munge.socket
AccountingStorageEnforce=associations
"""
SLURMDBD_CONF = """\
AuthInfo=socket={dir}/munge.socket
DbdHost={host}
DbdAddr=127.0.0.1
SlurmUser=root
PidFile={dir}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
"""

# It runs with a network of its own that has only loopback. The config is at /etc/slurm,
# where a job finds it whatever its environment.
START = """
set -e
ip link set lo up && ip addr add 127.0.0.2/8 dev lo
mount --bind . /etc/slurm
mknod gpu0 c 1 3 && mknod gpu1 c 1 3
mungekey -c -k munge.key
munged -F -f --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" \
    --pid-file="$PWD/munge.pid" --seed-file="$PWD/munge.seed" &
until [ -S munge.socket ]; do sleep 0.1; done
if [ -e slurmdbd.conf ]; then
    chmod 600 slurmdbd.conf && mkdir database
    mariadbd --no-defaults --user=root --datadir="$PWD/database" --socket="$PWD/database.socket" \
        --bind-address=127.0.0.1 --skip-grant-tables --innodb-log-file-size=8M &
    until [ -S database.socket ]; do sleep 0.1; done
    slurmdbd -D &
    until sacctmgr -i add cluster test; do sleep 0.5; done
fi
slurmctld -D & slurmd -D & wait
"""


def unavailable(reason):
    """Under `make test-platform` nothing may skip."""
    (pytest.fail if ASKED_FOR else pytest.skip)(f"{reason}; run by `make conda test-platform`")


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """The words that, put before a command, run it in the cluster's network."""
    yield from started(tmp_path_factory.mktemp("slurm"), accounting=False)


@pytest.fixture(scope="session")
def accounted_cluster(tmp_path_factory):
    """The same, for one that has `sacct` and the one account `root`."""
    yield from started(tmp_path_factory.mktemp("slurm"), accounting=True)


def started(folder, accounting):
    programs = ("slurmctld", "slurmdbd", "mariadbd", "munged", "ip")
    if not ASKED_FOR or not all(map(shutil.which, programs)) or os.geteuid() != 0:
        unavailable("needs root, and Debian's slurm-wlm, slurmdbd, mariadb-server, munge, iproute2")
    names = {"dir": folder, "host": socket.gethostname().split(".")[0]}
    (folder / "slurm.conf").write_text((SLURM_CONF + ACCOUNTING_CONF * accounting).format(**names))
    (folder / "gres.conf").write_text(f"Name=gpu Type=fake-80gb File={folder}/gpu[0-1]\n")
    if accounting:
        (folder / "slurmdbd.conf").write_text(SLURMDBD_CONF.format(**names))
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
