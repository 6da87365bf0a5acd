"""What a cluster's job is: it runs the commands of a bundle's rules, one after another."""

import sys
from pathlib import Path

from samefold.workflow.cluster.node import run_bundle

if __name__ == "__main__":
    sys.exit(0 if run_bundle(Path(sys.argv[1])) else 1)
