"""What the files that jobs hand to each other may hold. Their folder may be someone else's."""

import json
import pickle
import re
import sys
from dataclasses import is_dataclass
from importlib import import_module
from typing import Any

import msgspec
import numpy as np

from samefold.core.renamed import RENAMED

_OURS = r"samefold\.(core|data|targets|folds|analysis\.explaining)(\.[a-z]\w*)+"
_OTHERS = {
    "builtins": "slice set frozenset",
    "datetime": "date datetime time timedelta timezone",
    "decimal": "Decimal",
    "msgspec._utils": "rebuild",
    "pandas._libs.arrays": "__pyx_unpickle_NDArrayBacked",
    "pandas._libs.internals": "_unpickle_block",
    "pandas._libs.missing": "NA",
    "pandas._libs.tslibs.nattype": "_nat_unpickle __nat_unpickle",
    "pandas._libs.tslibs.timestamps": "_unpickle_timestamp",
    "pandas.core.indexes.base": "_new_Index",
    "pandas.core.internals.managers": "BlockManager SingleBlockManager",
    __name__: "_texts",
    "pyarrow.lib": "py_buffer type_for_alias",
}


class Pickler(pickle.Pickler):
    """A checked pickle is read item by item, so a table's cells go in as one item."""

    def reducer_override(self, value: Any) -> Any:
        is_array = type(value) is np.ndarray and value.dtype == object
        if is_array and set(map(type, items := value.ravel().tolist())) == {str}:
            return _texts, (json.dumps(items), value.shape)
        return NotImplemented


def _texts(items: str, shape: tuple[int, ...]) -> np.ndarray:
    return np.fromiter(map(sys.intern, json.loads(items)), object).reshape(shape)


def admit(module: str, name: str) -> Any:
    """Plain values, pandas's containers, and the records of the packages that read and split."""
    if name in _OTHERS.get(module, "").split():
        return getattr(import_module(module), name)
    if (module, name) == ("pyarrow.lib", "_restore_array"):
        return _arrow_array
    if module in RENAMED or re.fullmatch(_OURS, module):
        found = getattr(import_module(module), name, None)
        is_record = _is(found, msgspec.Struct, tuple) or (
            _is(found, object) and is_dataclass(found)
        )
        return found if is_record and found.__module__.startswith("samefold.") else None
    if module.partition(".")[0] == "pandas":  # each of its releases names other modules
        pd = import_module("pandas")
        found = vars(sys.modules[module]).get(name) if module in sys.modules else None
        extensions = pd.api.extensions.ExtensionArray, pd.api.extensions.ExtensionDtype
        return found if _is(found, pd.DataFrame, pd.Series, pd.Index, *extensions) else None
    return None


def _is(found: Any, *kinds: type) -> bool:
    return isinstance(found, type) and issubclass(found, kinds)


def _arrow_array(parts: Any) -> Any:
    array = import_module("pyarrow.lib")._restore_array(parts)
    array.validate(full=True)
    return array
