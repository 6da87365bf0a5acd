"""Whether the results in a folder are left over from an earlier config or data."""

import msgspec

from samefold.core.errors import SamefoldError
from samefold.core.findings import Finding
from samefold.core.folder import Folder
from samefold.core.storage import read_json
from samefold.workflow.identity import NO_IDENTITY, read_stamp


def stopping(folder: Folder) -> list[Finding]:
    """Releases that could not accept a finding were stopped by none."""
    stored = read_json(folder.audit)["findings"] if folder.audit.is_file() else []
    findings = msgspec.convert([one for one in stored if "accepted" in one], list[Finding])
    return [finding for finding in findings if finding.stops]


def is_outdated(folder: Folder) -> bool:
    """Whether a run has made other rows, folds or predictions since the last one that ended."""
    ended = read_json(folder.provenance) if folder.provenance.is_file() else {}
    return any(
        read_stamp(folder, folder.root / name)[0] not in (identity, NO_IDENTITY)
        for name, identity in ended.get("made_from", {}).items()
    )


def require_not_stopped(folder: Folder) -> None:
    if stopping(folder):
        raise SamefoldError(
            f"A finding in {folder.audit_text} has stopped this study, so its results are those of "
            "an earlier config or data. Settle that, and run it again (`samefold run CONFIG`)."
        )
    if is_outdated(folder):
        raise SamefoldError(
            f"The study in {folder.root} was changed, and has not run to its end since. "
            "Finish it first (`samefold run CONFIG`)."
        )
