"""Prints the exact versions in envs/, which the lock file is to have too."""

from samefold.core.location import WORKFLOW
from samefold.workflow.digests.libraries import pins

for file in WORKFLOW.glob("envs/*.yaml"):
    for name, version in pins(file.stem).items():
        print(f"{name}=={version}", f"{name}-cpu=={version}", sep="\n")  # as xgboost is on Linux
