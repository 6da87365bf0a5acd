"""Where the workflow's own files are."""

from pathlib import Path

LIBRARY = Path(__file__).resolve().parents[1]

# An installed wheel carries the workflow inside the package; a checkout has it around it.
WORKFLOW = LIBRARY / "_workflow" if (LIBRARY / "_workflow").is_dir() else LIBRARY.parents[1]
