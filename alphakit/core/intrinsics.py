"""Primitives that numba lacks: stack memory, copies, atomic addition and a bit scan.

Each is a Python function, which runs under NUMBA_DISABLE_JIT=1, and an LLVM lowering
that replaces it in a kernel.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic

from alphakit.core.arrays import Array
from alphakit.core.compiled import Record


def _lower_with[Function: Callable[..., Any]](
    definition: Callable[..., Any],
) -> Callable[[Function], Function]:
    """Return a decorator that replaces a function by the intrinsic `definition`, unless JIT is disabled."""
    if numba.config.DISABLE_JIT:
        return lambda function: function
    return lambda _: intrinsic(prefer_literal=True)(definition)


def _emit_alloca(context: Any, builder: Any, element_type: Any, count: int) -> Any:
    """Unlike numba's `alloca_once`, this stores no zeros, which take 20 s to compile for a large record."""
    with builder.goto_entry_block():
        memory = builder.alloca(context.get_data_type(element_type), context.get_constant(types.intp, count))
    memory.align = 64
    return memory


def _define_allocate_on_stack(_typing: Any, prototype: Any) -> Any:
    record = prototype if isinstance(prototype, types.Record) else prototype.dtype
    return record(prototype), lambda context, builder, *_: _emit_alloca(context, builder, record, 1)


@_lower_with(_define_allocate_on_stack)
def allocate_on_stack[AnyRecord: Record](prototype: type[AnyRecord] | AnyRecord) -> AnyRecord:
    """Return an uninitialized record with the dtype of `prototype`, valid until the kernel returns."""
    return np.zeros(1, prototype.dtype)[0]


def _define_allocate_stack_array(_typing: Any, element_type: Any, count: Any) -> Any:
    array_type = types.Array(element_type.dtype, 1, "C")

    def generate_code(context: Any, builder: Any, *_: Any) -> Any:
        array = context.make_array(array_type)(context, builder)
        item_size = context.get_abi_sizeof(context.get_data_type(element_type.dtype))
        context.populate_array(
            array,
            data=_emit_alloca(context, builder, element_type.dtype, count.literal_value),
            shape=[context.get_constant(types.intp, count.literal_value)],
            strides=[context.get_constant(types.intp, item_size)],
            itemsize=item_size,
            meminfo=None,
        )
        return array._getvalue()

    return array_type(element_type, count), generate_code


@_lower_with(_define_allocate_stack_array)
def allocate_stack_array(element_type: Any, count: int) -> Array:
    """Return an uninitialized array of the constant length `count`, valid until the kernel returns."""
    return np.zeros(count, element_type)


def _define_copy_record(_typing: Any, target: Any, source: Any) -> Any:
    def generate_code(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        cgutils.raw_memcpy(builder, *args, context.get_constant(types.intp, target.size), 1)

    return (types.void(target, source), generate_code) if target == source else None


@_lower_with(_define_copy_record)
def copy_record(target: Any, source: Any) -> None:
    """Overwrite `target` with `source`."""
    for name in target.dtype.names:
        target[name] = source[name]


def _define_copy_array(_typing: Any, target: Any, source: Any) -> Any:
    def generate_code(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        target_array, source_array = (
            context.make_array(array_type)(context, builder, value)
            for array_type, value in zip((target, source), args, strict=True)
        )
        cgutils.raw_memcpy(
            builder, target_array.data, source_array.data, source_array.nitems, source_array.itemsize
        )

    return (types.void(target, source), generate_code) if target.layout == source.layout == "C" else None


@_lower_with(_define_copy_array)
def copy_array(target: Array, source: Array) -> None:
    """Copy `source` to the start of `target`, which has the same dtype. This is faster than a loop."""
    target[: len(source)] = source


def _define_atomic_add(_typing: Any, record: Any, field: Any, amount: Any) -> Any:
    scalar, offset = record.typeof(field.literal_value), record.offset(field.literal_value)

    def generate_code(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        address = cgutils.get_record_member(builder, args[0], offset, context.get_data_type(scalar))
        instruction = "fadd" if isinstance(scalar, types.Float) else "add"
        increment = context.cast(builder, args[2], amount, scalar)
        return builder.atomic_rmw(instruction, address, increment, "acq_rel")

    return scalar(record, field, amount), generate_code


@_lower_with(_define_atomic_add)
def atomic_add(record: Any, field: str, amount: float) -> Any:
    """Atomically add `amount` to `record[field]`, and return the previous value."""
    previous_value = record[field]
    record[field] += amount
    return previous_value


def _define_clear_record(_typing: Any, record: Any) -> Any:
    def generate_code(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        cgutils.memset(builder, args[0], context.get_constant(types.intp, record.size), 0)

    return types.void(record), generate_code


@_lower_with(_define_clear_record)
def clear_record(record: Any) -> None:
    """Set every field to zero."""
    copy_record(record, np.zeros(1, record.dtype)[0])


def _define_count_trailing_zeros(_typing: Any, bits: Any) -> Any:
    return bits(bits), lambda _, builder, _signature, args: builder.cttz(args[0], cgutils.true_bit)


@_lower_with(_define_count_trailing_zeros)
def count_trailing_zeros(bits: int) -> int:
    """Return the index of the lowest set bit of `bits`, which must be non-zero."""
    return (bits & -bits).bit_length() - 1
