"""Serialization for child processes and workers, including lambdas and functions of scripts."""

import io
import operator
from types import CodeType, LazyImportType
from typing import Any

import cloudpickle


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if type(value) is LazyImportType:  # a global of a function that has not used it yet
            return operator.getitem, ((value.resolve(),), 0)
        if type(value) is CodeType:
            # A notebook cell has a new file name in each kernel, and equal functions must have
            # equal pickles: the version of a `FunctionSolver` is a digest of its pickle.
            return self.dispatch_table[CodeType](value.replace(co_filename="<dynamic-code>"))
        return super().reducer_override(value)


def serialize(value: object) -> bytes:
    """Return the pickle of `value`, which `pickle.loads` reads."""
    buffer = io.BytesIO()
    Pickler(buffer).dump(value)
    return buffer.getvalue()
