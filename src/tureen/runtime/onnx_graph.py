"""Writes an ONNX model's bytes.

Graphs are built when a model is loaded, so a model folder holds only weights and gains from every
later improvement here. The `onnx` package would do the writing, but importing it takes longer than
all the rest of start-up. The field numbers are those of its onnx.proto.
"""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_IR_VERSION = 10
_EXTERNAL = 1
_MAX_INLINE_BYTES = 4096
_OPSETS = {"": 21, "com.microsoft": 1}
_ELEMENT_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7}

Attribute = int | float | Sequence[int]
Chunks = list[bytes]


class Graph:
    def __init__(self) -> None:
        self._fields: Chunks = _text(2, "tureen")
        self._count = 0
        self.weights: dict[str, NDArray[Any]] = {}  # named in the bytes, and handed over uncopied

    def input(self, dtype: DTypeLike = np.float32) -> str:
        name = self._new_name()
        self._fields += _message(11, _value_info(name, dtype))
        return name

    def output(self, value: str, dtype: DTypeLike = np.float32) -> None:
        self._fields += _message(12, _value_info(value, dtype))

    def constant(self, array: NDArray[Any] | np.generic) -> str:
        name = self._new_name()
        tensor = [chunk for size in array.shape for chunk in _number(1, size)]
        tensor += _number(2, _ELEMENT_TYPES[array.dtype.name]) + _text(8, name)
        if array.nbytes <= _MAX_INLINE_BYTES:
            tensor += _message(9, [array.tobytes()])
        else:
            self.weights[name] = np.ascontiguousarray(array)
            tensor += _message(13, _text(1, "location") + _text(2, name)) + _number(14, _EXTERNAL)
        self._fields += _message(5, tensor)
        return name

    def op(self, kind: str, *inputs: str, **attributes: Attribute) -> str:
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, outputs: int, *inputs: str, **attributes: Attribute) -> list[str]:
        """A node with several outputs. `kind` may begin with its domain and a colon."""
        domain, _, operator = kind.rpartition(":")
        names = [self._new_name() for _ in range(outputs)]
        node = _text(4, operator) + _text(7, domain)
        for field, values in ((1, inputs), (2, names)):
            node += [chunk for value in values for chunk in _text(field, value)]
        for name, value in attributes.items():
            node += _message(5, _attribute(name, value))
        self._fields += _message(1, [b"".join(node)])
        return names

    def serialized(self) -> bytes:
        model = _number(1, _IR_VERSION) + _message(7, self._fields)
        for domain, version in _OPSETS.items():
            model += _message(8, _text(1, domain) + _number(2, version))
        return b"".join(model)

    def _new_name(self) -> str:
        self._count += 1
        return f"v{self._count}"


def _value_info(name: str, dtype: DTypeLike) -> Chunks:
    tensor_type = _message(1, _number(1, _ELEMENT_TYPES[np.dtype(dtype).name]))
    return _text(1, name) + _message(2, tensor_type)


def _attribute(name: str, value: Attribute) -> Chunks:
    if isinstance(value, float):
        return [*_text(1, name), *_number(20, 1), _varint(2 << 3 | 5), struct.pack("<f", value)]
    if isinstance(value, int):
        return _text(1, name) + _number(20, 2) + _number(3, value)
    return _text(1, name) + _number(20, 7) + [chunk for n in value for chunk in _number(8, n)]


def _number(field: int, value: int) -> Chunks:
    return [_varint(field << 3) + _varint(value % 2**64)]


def _text(field: int, text: str) -> Chunks:
    return _message(field, [text.encode()])


def _message(field: int, chunks: Chunks) -> Chunks:
    return [_varint(field << 3 | 2) + _varint(sum(map(len, chunks))), *chunks]


def _varint(value: int) -> bytes:
    digits = bytearray()
    while value > 127:
        digits.append(value & 127 | 128)
        value >>= 7
    digits.append(value)
    return bytes(digits)
