"""Finding a pretrained model's weights on disk."""

from pathlib import Path

from samefold.core.errors import SamefoldError, quoted


def weights_file(model: str, given: object, usual_name: str) -> Path:
    """`given` is the file, or a folder that holds `usual_name` or else a single checkpoint."""
    path = Path(str(given)).expanduser()
    found = sorted(path.glob(usual_name)) or sorted(path.glob("*.ckpt")) or [path]
    if len(found) > 1:
        raise SamefoldError(
            f"search.{model}.weights: {path} holds {quoted(file.name for file in found)}. Name one."
        )
    if not found[0].is_file():
        raise SamefoldError(
            f"search.{model}.weights: there is no checkpoint at {path}. Put {usual_name} there, "
            "or remove this key to download it."
        )
    return found[0].resolve()
