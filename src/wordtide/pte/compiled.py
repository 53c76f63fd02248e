"""What the hot loops are built from: a cached compiler, and whole rows as machine vectors.

Numba's own loop vectoriser reloads a row for every operation and stops at 256 bits. A `Row` is
one LLVM vector for each cache line, which LLVM maps to whatever registers the CPU has.

Numba notices edits only to the file that defines a loop. After changing this one, delete
`__pycache__`.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.extending import models, overload, register_model

LINE = 16
"""float32 values in a cache line."""
_FAST = ("reassoc", "contract", "nsz")
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": set(_FAST), "error_model": "numpy"}
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, LINE)
intrinsic: Any = extending.intrinsic  # its type hints ask callers for the typing context


def compiled(function: Callable[..., Any]) -> Any:
    """Compile on first use, without the interpreter lock, and keep the code between runs."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither the install nor the user's cache folder can be written
        return numba.njit(**_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a helper into its callers, where rows stay in registers."""
    return numba.njit(forceinline=True, **_OPTIONS)(function)


def aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """A float32 table whose rows are padded to whole cache lines, and start on one."""
    width = -(-columns // LINE) * LINE
    memory = np.zeros(rows * width + LINE, np.float32)
    start = -memory.ctypes.data // 4 % LINE
    return memory[start : start + rows * width].reshape(rows, width)


def shape_of(table: np.ndarray) -> tuple[int, ...]:
    """A tuple as long as a row. Its length is part of its type, so the compiler knows it."""
    return (0,) * (table.shape[1] // LINE)


class Row(types.Type):
    def __init__(self, lines: int) -> None:
        self.lines = lines
        super().__init__(f"Row{lines}")


@register_model(Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: Row) -> None:
        super().__init__(manager, row, ir.ArrayType(_VECTOR, row.lines))


def _addresses(context: Any, builder: Any, signature: Any, arguments: Any, lines: int) -> list[Any]:
    """Where each line of row `arguments[1]` of the table `arguments[0]` is."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    table = builder.bitcast(data, _VECTOR.as_pointer())
    start = builder.gep(table, [builder.mul(row, row.type(lines))])
    return [builder.gep(start, [_INT(line)]) for line in range(lines)]


def _call(builder: Any, name: str, result: Any, arguments: list[Any], **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, arguments, **options)


@intrinsic
def load(typing: Any, table: Any, index: Any, shape: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        addresses = _addresses(context, builder, signature, arguments, len(shape))
        return cgutils.pack_array(builder, [builder.load(at, align=4) for at in addresses])

    return Row(len(shape))(table, index, shape), build


@intrinsic
def store(typing: Any, table: Any, index: Any, row: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        addresses = _addresses(context, builder, signature, arguments, row.lines)
        for line, at in zip(cgutils.unpack_tuple(builder, arguments[2]), addresses, strict=True):
            builder.store(line, at, align=4)

    return types.void(table, index, row), build


def _prefetcher(*, to_write: bool) -> Any:
    @intrinsic
    def fetch(typing: Any, table: Any, index: Any, shape: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            hints = [_INT(int(to_write)), _INT(3), _INT(1)]  # into every level of the data cache
            for address in _addresses(context, builder, signature, arguments, len(shape)):
                at = builder.bitcast(address, cgutils.voidptr_t)
                _call(builder, "llvm.prefetch.p0", ir.VoidType(), [at, *hints])

        return types.void(table, index, shape), build

    return fetch


prefetch = _prefetcher(to_write=True)
prefetch_to_read = _prefetcher(to_write=False)


@intrinsic
def total(typing: Any, row: Any) -> Any:
    """The sum of a row's values."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lines = cgutils.unpack_tuple(builder, arguments[0])
        while len(lines) > 1:
            lines.append(builder.fadd(lines.pop(0), lines.pop(0), flags=_FAST))
        name = f"llvm.vector.reduce.fadd.v{LINE}f32"
        return _call(builder, name, _FLOAT, [_FLOAT(-0.0), lines[0]], fastmath=_FAST)

    return types.float32(row), build


def _elementwise(operation: Callable[[Any, Any], Any], emit: Callable[..., Any]) -> None:
    """Define `row OP row` and `row OP number`."""

    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            if isinstance(right, Row):
                seconds = cgutils.unpack_tuple(builder, arguments[1])
            else:
                number = context.cast(builder, arguments[1], right, types.float32)
                one = builder.insert_element(_VECTOR(None), number, _INT(0))
                everywhere = ir.VectorType(_INT, LINE)(None)
                seconds = [builder.shuffle_vector(one, one, everywhere)] * left.lines
            pairs = zip(cgutils.unpack_tuple(builder, arguments[0]), seconds, strict=True)
            return cgutils.pack_array(builder, [emit(builder, *pair) for pair in pairs])

        return left(left, right), build

    @overload(operation, strict=False)
    def choose(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if isinstance(left, Row) else None


def at_least(row: Any, floor: Any) -> Any:
    """Each value of a row, or `floor` if that is larger."""
    return np.maximum(row, floor)


_elementwise(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=_FAST))
_elementwise(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=_FAST))
_elementwise(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FAST))
_elementwise(at_least, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
