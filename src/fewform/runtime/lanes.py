"""Short vectors of floats for kernels, held in registers.

LLVM leaves loops as short as a tag set scalar, so kernels spell out their vectors. A `shape` is a
tuple with an item for each part of eight floats: a tuple's length is known when compiling. Vectors
take `+`, `-` and `*`, also with a number on the right. Arrays are contiguous, and read as flat.
"""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from fewform.data.arrays import Floats

PART = 8
Shape = tuple[int, ...]

_PART = ir.VectorType(ir.FloatType(), PART)


def shape_for(size: int) -> Shape:
    return (0,) * -(-size // PART)


def zeros(*shape: int) -> Floats:
    """Aligned to the vector registers, so that no load straddles two cache lines."""
    size = math.prod(shape)
    memory = np.zeros(size + PART, np.float32)
    skip = -memory.__array_interface__["data"][0] % 32 // 4
    return memory[skip : skip + size].reshape(shape)


def padded(array: NDArray[Any], width: int) -> Floats:
    """An aligned copy, with zeros added to the last axis."""
    result = zeros(*array.shape[:-1], width)
    result[..., : array.shape[-1]] = array
    return result


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, parts: int) -> None:
        self.parts = parts
        super().__init__(f"fewform.lanes{parts}")


register_model(_Lanes)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.ArrayType(_PART, kind.parts))
)


def _primitive(definition: Any) -> Any:
    return intrinsic(definition)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(data, [arguments[1]])


def _part_addresses(parts: int, context: Any, builder: Any, *call: Any) -> list[Any]:
    first = builder.bitcast(_address(context, builder, *call), _PART.as_pointer())
    return [builder.gep(first, [cgutils.int32_t(i)]) for i in range(parts)]


def _parts(context: Any, builder: Any, kind: Any, value: Any, count: int) -> list[Any]:
    """Of a vector, or of a number put in every lane."""
    if isinstance(kind, _Lanes):
        return list(cgutils.unpack_tuple(builder, value))
    single = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_PART(ir.Undefined), single, cgutils.int32_t(0))
    everywhere = ir.VectorType(cgutils.int32_t, PART)(None)
    return [builder.shuffle_vector(first, first, everywhere)] * count


def _lane_by_lane(apply: Callable[..., Any]) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        count, given = signature.return_type.parts, zip(signature.args, arguments, strict=True)
        operands = [_parts(context, builder, kind, value, count) for kind, value in given]
        return cgutils.pack_array(
            builder, [apply(builder, *p) for p in zip(*operands, strict=True)]
        )

    return emit


def _define(instruction: str, *symbols: Any) -> None:
    def kind(left: Any, right: Any) -> Any:
        fits = isinstance(left, _Lanes) and (right == left or isinstance(right, types.Number))
        return left if fits else None

    emit = _lane_by_lane(lambda b, x, y: getattr(b, instruction)(x, y, flags=["contract"]))
    for symbol in symbols:
        type_callable(symbol)(lambda context: kind)
        lower_builtin(symbol, _Lanes, types.Any)(emit)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub)
_define("fmul", operator.mul, operator.imul)


@_primitive
def load(typing: Any, array: Any, offset: Any, shape: Any) -> Any:
    def emit(context: Any, builder: Any, *call: Any) -> Any:
        addresses = _part_addresses(len(shape), context, builder, *call)
        return cgutils.pack_array(builder, [builder.load(at, align=4) for at in addresses])

    return _Lanes(len(shape))(array, types.intp, shape), emit


@_primitive
def at(typing: Any, array: Any, offset: Any) -> Any:
    """One element, with no test for a negative offset."""

    def emit(context: Any, builder: Any, *call: Any) -> Any:
        return context.unpack_value(builder, array.dtype, _address(context, builder, *call))

    return array.dtype(array, types.intp), emit


def _writer(adds: bool) -> Any:
    def definition(typing: Any, array: Any, offset: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            addresses = _part_addresses(value.parts, context, builder, signature, arguments)
            for i, address in enumerate(addresses):
                part = builder.extract_value(arguments[2], i)
                if adds:
                    part = builder.fadd(builder.load(address, align=4), part, flags=["contract"])
                builder.store(part, address, align=4)

        return types.void(array, types.intp, value), emit

    return _primitive(definition)


store, add_to = _writer(adds=False), _writer(adds=True)


@_primitive
def filled(typing: Any, value: Any, shape: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.pack_array(
            builder, _parts(context, builder, value, arguments[0], len(shape))
        )

    return _Lanes(len(shape))(value, shape), emit


@_primitive
def at_least(typing: Any, vector: Any, floor: Any) -> Any:
    emit = _lane_by_lane(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
    return vector(vector, floor), emit


def _call(builder: Any, name: str, result: Any, *arguments: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{PART}f32")
    return builder.call(function, arguments, **flags)


@_primitive
def root(typing: Any, vector: Any) -> Any:
    return vector(vector), _lane_by_lane(lambda b, x: _call(b, "sqrt", _PART, x))


@_primitive
def total(typing: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        part = reduce(builder.fadd, cgutils.unpack_tuple(builder, arguments[0]))
        single = ir.FloatType()
        return _call(
            builder, "vector.reduce.fadd", single, single(0), part, fastmath=["reassoc", "nsz"]
        )

    return types.float32(vector), emit
