"""Seeds that depend on names, so that job order and core count change nothing."""

import hashlib
import json


def derive_seed(seed: int, *names: str | int) -> int:
    """A seed for the named piece of work. It has 31 bits, which every library accepts."""
    digest = hashlib.sha256(json.dumps([seed, *names]).encode()).digest()
    return int.from_bytes(digest[:4], "big") >> 1
