"""Whether a finding has stopped the study in a results folder."""

import msgspec

from samefold.core.errors import SamefoldError
from samefold.core.findings import Finding
from samefold.core.folder import Folder
from samefold.core.storage import read_json


def stopping(folder: Folder) -> list[Finding]:
    """Releases that could not accept a finding were stopped by none."""
    stored = read_json(folder.audit)["findings"] if folder.audit.is_file() else []
    findings = msgspec.convert([one for one in stored if "accepted" in one], list[Finding])
    return [finding for finding in findings if finding.stops]


def require_not_stopped(folder: Folder) -> None:
    if stopping(folder):
        raise SamefoldError(
            f"A finding in {folder.audit_text} has stopped this study, so its results are those of "
            "an earlier config or data. Settle that, and run it again (`samefold run CONFIG`)."
        )
