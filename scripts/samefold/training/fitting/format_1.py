"""Opening a model of format 1, which is one pickle. core/renamed.py finds its moved modules."""

import io
import pickle
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import numpy as np

from samefold.core.trust import Trust
from samefold.core.unpickling import unpickled
from samefold.folds.preprocessing.numeric import Filling, NumericColumns
from samefold.models.spec import Model
from samefold.targets.classification import ClassCoding
from samefold.targets.kind import TargetKind
from samefold.training.fitting import older
from samefold.training.fitting.member import FAMILIES, Member
from samefold.training.fitting.parts import checked

_PARTS = {
    "samefold.decisions.evidence": "Evidence",
    "samefold.preprocessing.categorical": "CategoricalColumn",
    "samefold.preprocessing.preprocessor": "Preprocessor",
    "samefold.preprocessing.spectra": "SpectrumScaler",
    "samefold.settings": "Block Preparation",
}
_OURS = {
    "cnn": "CNN Convolution",
    "dropout": "Dropout",
    "ft_transformer": "EncoderLayer FTTransformer",
    "mlp": "MLP",
    "node_lite": "NodeLite",
    "realmlp": "Dense PeriodicEmbedding RealMLP",
    "resnet": "ResNet",
    "scalers": "QuantileScaler RobustScaler",
    "spectral_transformer": "MultiHeadSelfAttention SpectralTransformer1D TransformerBlock",
    "tabm": "TabM",
    "tabnet_lite": "TabNetLite",
}
_TORCH = {
    "activation": "ELU GELU MultiheadAttention ReLU SELU SiLU Tanh",
    "batchnorm": "BatchNorm1d",
    "container": "ModuleDict ModuleList Sequential",
    "conv": "Conv1d",
    "dropout": "Dropout",
    "linear": "Identity Linear NonDynamicallyQuantizableLinear",
    "normalization": "LayerNorm",
}
_LAYERS = {
    **{f"samefold.models.networks.{module}": names for module, names in _OURS.items()},
    **{f"torch.nn.modules.{module}": names for module, names in _TORCH.items()},
    "torch._utils": "_rebuild_parameter _rebuild_tensor_v2",
    "tabm": "EnsembleView LinearBatchEnsemble LinearEnsemble MLPBackboneBatchEnsemble TabM",
    "rtdl_num_embeddings": "LinearEmbeddings PiecewiseLinearEmbeddings _NLinear "
    "_PiecewiseLinearEncodingImpl",
}


class _NumericColumn(NumericColumns):
    """Format 1 had an object for every column of numbers."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        old = SimpleNamespace(**state)
        fills = {key: np.array([value]) for key, value in old.fills.items()}
        super().__init__(
            names=[old.name],
            flagged=np.array([old.flagged]),
            filling=Filling(usual=np.array([old.fill]), by=old.fill_by, of_category=fills),
            log=old.rule.transform == "log1p",
            clip=old.rule.clip,
            quantiles=None if old.quantiles is None else old.quantiles[None],
            **{key: np.array([[state[key]]]) for key in ("low", "high", "centre", "spread")},
        )


_REPLACED = {
    ("samefold.decisions.rule", "Rule"): older.Fields,
    ("samefold.estimators.conventional_member", "ConventionalMember"): older.Fields,
    ("samefold.estimators.fitted", "FittedModel"): older.Fields,
    ("samefold.estimators.network_member", "NetworkMember"): older.Fields,
    ("samefold.preprocessing.numeric", "NumericColumn"): _NumericColumn,
}


def _admit(module: str, name: str) -> Any:
    if name in (_PARTS | _LAYERS).get(module, "").split():
        return getattr(import_module(module), name)
    if (module, name) == ("torch.storage", "_load_from_bytes"):  # which would unpickle anything
        return lambda content: import_module("torch").load(io.BytesIO(content), weights_only=True)
    return _REPLACED.get((module, name)) or older.stand_in(module, name)


class _Trusting(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return _REPLACED.get((module, name)) or super().find_class(module, name)


def parts(content: bytes, model: Model, kind: TargetKind, trust: Trust) -> dict[str, Any]:
    """The fields of a `FittedModel` that the manifest does not give."""
    family, file = import_module(FAMILIES[model.family]), io.BytesIO(content)
    if is_own := model.family == "conventional" and family.is_pickled(model):
        family.require_trusted(model, trust)
    old, width = _Trusting(file).load() if is_own else unpickled(file, _admit), kind.width

    def member(was: Any) -> Member:
        coding = ClassCoding(getattr(was, "seen", np.arange(width)), width)
        if model.family == "network":
            return family.NetworkMember(
                network=was.network, built_from=(0, width, {}), coding=coding
            )
        if is_own:
            return family.ConventionalMember(estimator=was.classifier, coding=coding)
        data = family.as_data(model, older.trees_if_boosted(model.name, was.classifier))
        return family.from_data(model, kind, data, coding, trust)

    for pre in [old.whole, *(pre for pre, _ in old.members)]:
        for column in getattr(pre, "columns", []):
            checked(column)
    members = [(pre, member(was)) for pre, was in old.members]
    return {"whole": old.whole, "members": members, "evidence": old.evidence, "basis": old.basis}
