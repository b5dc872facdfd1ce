"""Checking and running a network in the ONNX format. It needs the optional packages onnx and onnxruntime."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np
from xxhash import xxh3_128_hexdigest

from facegrid.arrays import Array
from facegrid.errors import InputError

PROVIDER_VARIABLE = "FACEGRID_ONNX_PROVIDER"
MAX_NETWORK_BYTES = 2**31 - 1  # the most that one ONNX file can hold

_CPU = "CPUExecutionProvider"
_KNOWN_DOMAINS = {"", "ai.onnx", "ai.onnx.ml", "com.microsoft"}  # of the operators that onnxruntime itself has
_NATIVE_CODE_OPERATORS = {"EPContext", "Snpe"}  # they load compiled programs
_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(double)": np.float64}
# By a pattern in onnxruntime's message, which is all that tells its errors apart.
_CAUSES = {
    "IR version|official support": "it is in a newer version of ONNX than the installed onnxruntime reads. "
    "Upgrade onnxruntime, or export the network with an older opset",
    "No Op registered|NOT_IMPLEMENTED": "it uses an operator that the installed onnxruntime does not have for its "
    "opset and type of numbers. Upgrade onnxruntime, or export the network again in float32",
    "bad.alloc|[Ff]ailed to allocate|out of memory": "there is not enough memory for it",
}
_IN_MEMORY: "WeakValueDictionary[str, Network]" = WeakValueDictionary()


class Network:
    """The bytes of an ONNX file. While the object exists, `Network.find` gives it by its digest.

    Attributes:
        data: the file's bytes.
        name: the file's path, or other words for it, for messages.
        digest: of the bytes.
        is_from_a_file: false for the copy in a store or in a model, which was checked when its file was read.
    """

    def __init__(self, data: bytes, name: str, *, is_from_a_file: bool = False) -> None:
        self.data, self.name, self.is_from_a_file = data, name, is_from_a_file
        self.digest = xxh3_128_hexdigest(data)
        self._first = _IN_MEMORY.setdefault(self.digest, self)  # kept, so that `find` works while either exists

    @classmethod
    def read(cls, path: Path) -> Self:
        """Return the network in a file, or raise InputError if there is no such file or it is too large."""
        if not path.is_file():
            raise InputError(f"{path}: there is no such file")
        if path.stat().st_size > MAX_NETWORK_BYTES:
            raise InputError(f"{path} is over the limit of 2 GiB for a network")
        return cls(path.read_bytes(), str(path.absolute()), is_from_a_file=True)

    @staticmethod
    def find(digest: str) -> "Network | None":
        """Return the network with this digest, if this process holds it."""
        return _IN_MEMORY.get(digest)

    @property
    def input_shape(self) -> tuple[int | None, ...]:
        """The shape of the network's input, with the batch first. None stands for a size that is free."""
        sizes = self._session.get_inputs()[0].shape
        return tuple(size if isinstance(size, int) and size > 0 else None for size in sizes)

    def run(self, batch: Array, output: str | None = None) -> Array:
        """Feed a batch to the network, and return the output of that name, or by default the only one.

        Raises:
            InputError: the network has no such output, or cannot be run on this batch.
        """
        names = [each.name for each in self._session.get_outputs()]
        if output not in names and (output is not None or len(names) > 1):
            raise InputError(f"{self.name} has the outputs {', '.join(names)}. Choose one with --set output=NAME.")
        size = self.input_shape[0] or len(batch)
        results = []
        for start in range(0, len(batch), size):
            rows = batch[start : start + size]
            full = rows if len(rows) == size else np.resize(rows, (size, *batch.shape[1:]))
            results.append(self._run_once(full, output or names[0])[: len(rows)])
        return np.concatenate(results)

    def _run_once(self, batch: Array, output: str) -> Array:
        (fed,) = self._session.get_inputs()
        try:
            (result,) = self._session.run([output], {fed.name: batch.astype(_INPUT_TYPES[fed.type], copy=False)})
        except Exception as error:  # onnxruntime's errors have no common base class
            cause = _cause(error, "its layers do not fit this input. Use the input and size that it was made for")
            raise InputError(f"{self.name} cannot be run on an input of the shape {batch.shape}: {cause}.") from error
        if not isinstance(result, np.ndarray) or result.shape[:1] != (len(batch),):
            raise InputError(f"the output `{output}` of {self.name} does not have one row for each scan")
        return result

    @cached_property
    def _session(self) -> Any:
        try:
            import onnx
            import onnxruntime
        except ImportError as error:
            raise InputError("running a network needs two more packages: pip install onnx onnxruntime") from error
        try:
            model = onnx.load_model_from_string(self.data)
        except Exception as error:  # protobuf's DecodeError
            raise InputError(f"{self.name} is not an ONNX network, or it is damaged or cut short") from error
        _require_self_contained(model, self.name)
        provider = os.environ.get(PROVIDER_VARIABLE) or _CPU
        if provider not in onnxruntime.get_available_providers():
            available = ", ".join(onnxruntime.get_available_providers())
            raise InputError(f"{PROVIDER_VARIABLE} is {provider}, but this onnxruntime has only {available}")
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.load_model_format", "ONNX")
        options.intra_op_num_threads = 1 if os.environ.get("OMP_NUM_THREADS") == "1" else 0  # 0 is every core
        options.log_severity_level = 4  # errors are raised, so they need not be printed too
        try:
            session = onnxruntime.InferenceSession(self.data, options, providers=[provider])
        except Exception as error:
            cause = _cause(error, "its layers do not fit together. Export it again")
            raise InputError(f"{self.name} cannot be loaded as a network: {cause}.") from error
        inputs = session.get_inputs()
        if len(inputs) != 1 or inputs[0].type not in _INPUT_TYPES:
            found = ", ".join(f"{each.name} of {each.type}" for each in inputs) or "none"
            raise InputError(f"{self.name} must have one input, of floating-point numbers. Its inputs are: {found}.")
        return session


def _require_self_contained(model: Any, name: str) -> None:
    """A network's file must not make onnxruntime read another file, or run code that is not its own."""
    if not model.graph.node:
        raise InputError(f"{name} is not an ONNX network, or it is damaged or cut short")
    domains = _KNOWN_DOMAINS | {function.domain for function in model.functions}
    for message in _messages(model):
        kind = message.DESCRIPTOR.name
        if kind == "TensorProto" and (message.external_data or message.data_location):
            raise InputError(
                f"{name} keeps its weights in another file, which facegrid does not read. Save it as one file, "
                "for example with onnx.save(onnx.load(OLD_FILE), NEW_FILE)."
            )
        if kind == "NodeProto" and (message.domain not in domains or message.op_type in _NATIVE_CODE_OPERATORS):
            operator = f"{message.domain}.{message.op_type}"
            raise InputError(f"{name} uses the operator {operator}, which needs code from outside onnxruntime")


def _messages(message: Any) -> Iterator[Any]:
    """A protobuf message and all those within it: subgraphs, functions, attributes and tensors."""
    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from _messages(inner)


def _cause(error: Exception, otherwise: str) -> str:
    return next((cause for pattern, cause in _CAUSES.items() if re.search(pattern, str(error))), otherwise)
