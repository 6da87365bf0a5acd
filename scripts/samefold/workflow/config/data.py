"""A config's data, its spectra, and the protocols that divide their rows."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from samefold.core.errors import SamefoldError, listed
from samefold.core.settings import Group, Preparation, Protocol, Selection, Source, Spectra
from samefold.data.limits import LIMITS
from samefold.folds.protocols import PROTOCOL_KINDS
from samefold.workflow.config.schema import section

_ONLY_FOR_FILES = {"root", "smoothing_da", "baseline_da", "min_mz", "max_mz", "bin_width"}


def load_source(config: Mapping[str, Any]) -> Source:
    source = section(Source, config["data"])
    if (source.simulate is not None) == bool(source.path or source.url):
        raise SamefoldError("data: give a `path` or a `url`, or else `simulate`, and not both.")
    return source


def load_selection(config: Mapping[str, Any]) -> Selection:
    data, targets = config["data"], config["targets"]
    group = data.get("group")
    group = Group(**group) if isinstance(group, dict) else group and Group(column=group)
    folds_in_data = {
        protocol["column"].replace("{target}", target)
        for protocol in config.get("protocols", {}).values()
        for target in targets
        if "column" in protocol
        and Path(protocol.get("path", "")) == Path(str(data.get("path", "-")))
    }
    ignore = {*data.get("ignore", []), *(t["column"] for t in targets.values()), *folds_in_data}
    # Sorted, so that making a target of an ignored column changes nothing for the others.
    return replace(section(Selection, data), group=group, ignore=sorted(ignore))


def load_spectra(config: Mapping[str, Any], selection: Selection) -> Spectra | None:
    if (given := config.get("spectra")) is None:
        return None
    if ("column" in given) == ("matrix" in given):
        raise SamefoldError(
            "spectra: give `column`, which names each row's file under `root`, or else `matrix`."
        )
    if "matrix" in given and (stray := sorted(_ONLY_FOR_FILES & given.keys())):
        raise SamefoldError(f"spectra.{stray[0]}: a matrix is already binned. Remove this key.")
    if "measured" in config["data"].get("simulate", {}):
        raise SamefoldError("data.simulate.measured: simulated spectra have only classes.")
    if "preprocess" in config:
        raise SamefoldError("preprocess: these rules are for columns; with spectra, remove them.")
    if "ablations" in config:
        raise SamefoldError("ablations: these are sets of columns; with spectra, use `explain`.")
    how = section(Preparation, given)
    if not 1 <= (bins := (how.max_mz - how.min_mz) / how.bin_width) <= LIMITS["columns"]:
        raise SamefoldError(
            f"spectra.bin_width: min_mz to max_mz makes {bins:.0f} bins; it must be 1 to "
            f"{LIMITS['columns']:,}."
        )
    if how.crop and how.crop[0] >= how.crop[1]:
        raise SamefoldError(f"spectra.crop: give the lower mass first, not {how.crop}.")
    named = [*selection.ignore, *(selection.group.columns if selection.group else ())]
    named += filter(None, [selection.id, given.get("replicates")])
    return replace(section(Spectra, given), not_bins=named if "matrix" in given else [])


def load_protocols(
    config: Mapping[str, Any], has_groups: bool, spectra: Spectra | None
) -> dict[str, Protocol]:
    usual = {kind: {"kind": kind} for kind in (["random", "grouped"] if has_groups else ["random"])}
    return {
        name: _protocol(name, given, has_groups, spectra)
        for name, given in config.get("protocols", usual).items()
    }


def _protocol(
    name: str, given: dict[str, Any], has_groups: bool, spectra: Spectra | None
) -> Protocol:
    key, kind = f"protocols.{name}", PROTOCOL_KINDS[given["kind"]]
    protocol, allowed = (
        Protocol(name=name, **kind.defaults(has_groups) | given),
        kind.needs + kind.takes,
    )
    if missing := [word for word in kind.needs if word not in given]:
        raise SamefoldError(f"{key}: kind {kind.key} needs the key {listed(missing)}.")
    if stray := [word for word in given if word not in ("kind", *allowed)]:
        raise SamefoldError(f"{key}.{stray[0]}: kind {kind.key} takes only {listed(allowed)}.")
    sizes = [word for word in ("folds", "test_fraction", "test_from") if word in given]
    if len(sizes) > 1:
        raise SamefoldError(
            f"{key}: give `{sizes[0]}` or, for one holdout, `{sizes[1]}`; not both."
        )
    if kind(protocol).needs_groups and not has_groups:
        raise SamefoldError(f"{key} keeps groups apart. Name their column in data.group.")
    if kind.is_external and bool(protocol.matrix) != bool(spectra and spectra.matrix):
        raise SamefoldError(
            f"{key}.matrix: give this key if, and only if, there is a spectra.matrix."
        )
    if protocol.root and not (spectra and spectra.column):
        raise SamefoldError(f"{key}.root: this is a folder of spectra, so it needs spectra.column.")
    if protocol.leave_out and not spectra:
        raise SamefoldError(f"{key}.leave_out: this names spectra, and the study has none.")
    return protocol
