"""What a file may ask for only if its reader says so: to run code, open a path or download."""

from collections.abc import Collection

from samefold.core.errors import SamefoldError

Trust = bool | Collection[str]
"""True for everything; or the classes and models that a study's own config names."""


class UntrustedError(SamefoldError):
    def __init__(self, asks: str) -> None:
        super().__init__(
            f"{asks} If you trust whoever made it, add --trust to the command, or trust=True to "
            "load_model."
        )
        self.asks = asks


def is_trusted(name: str, trust: Trust) -> bool:
    return trust if isinstance(trust, bool) else name in trust
