"""Bit counting, and vectors of 32 numbers, for use inside kernels.

A bitset is an array of 32-bit words. A vector has one lane for each bit of a word, so a word is
also a mask over a vector. LLVM turns vectors into whatever the processor has: two AVX-512
registers, four AVX2 ones, and so on. Loops this short defeat its automatic vectoriser.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

type Words = NDArray[np.uint32]
type Vector = Any
type Primitive = Callable[..., Any]

LANES = 32
ALL_LANES = (1 << LANES) - 1
LANE_NUMBERS = np.arange(LANES, dtype=np.int32)
NO_SCORE = (1 << 31) - 1  # what `least` passes over
AHEAD = 32  # how many turns ahead a loop should `prefetch`


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, LANES))


def _primitive(result_type: Primitive) -> Callable[[Primitive], Primitive]:
    """Make a kernel-callable of `emit(code, *values)`, typed by `result_type(*types)`."""

    def define(emit: Primitive) -> Primitive:
        def typer(_: Any, *arguments: Any) -> Any:
            def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
                code = _Code(context, builder, signature.args[0].types)
                value = emit(code, *cgutils.unpack_tuple(builder, values[0]))
                return context.get_dummy_value() if value is None else value

            return result_type(*arguments)(types.StarArgTuple.from_types(arguments)), generate

        typer.__name__, typer.__doc__ = emit.__name__, emit.__doc__
        defined: Primitive = intrinsic(typer)
        return defined

    return define


class _Code:
    """Emits the LLVM instructions of one primitive, whose arguments have the given types."""

    def __init__(self, context: Any, builder: Any, argument_types: Any) -> None:
        self.context, self.builder, self.types = context, builder, argument_types

    def integer(self, position: int, value: Any) -> Any:
        return self.context.cast(self.builder, value, self.types[position], types.int64)

    def vector(self, position: int, value: Any, like: int) -> Any:
        """An argument as a vector; a number is copied to every lane of the type of `like`."""
        if isinstance(self.types[position], _VectorType):
            return value
        lane = self.context.cast(self.builder, value, self.types[position], self.types[like].dtype)
        blank = ir.Constant(ir.VectorType(lane.type, LANES), ir.Undefined)
        first = self.builder.insert_element(blank, lane, ir.IntType(32)(0))
        return self.builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), LANES)(None))

    def address(self, array: Any, index: Any) -> Any:
        """A tuple indexes as usual, and an integer counts from the first item of the array."""
        context, builder = self.context, self.builder
        array = context.make_array(self.types[0])(context, builder, array)
        if isinstance(self.types[1], types.Integer):
            offset = self.integer(1, index)
            if context.enable_boundscheck:
                cgutils.do_boundscheck(context, builder, offset, array.nitems)
            return builder.gep(array.data, [offset])
        parts = zip(cgutils.unpack_tuple(builder, index), self.types[1], strict=True)
        indices = [context.cast(builder, part, kind, types.intp) for part, kind in parts]
        return cgutils.get_item_pointer(
            context, builder, self.types[0], array, indices, boundscheck=context.enable_boundscheck
        )

    def call(self, name: str, result: Any, *values: Any) -> Any:
        """Call an LLVM intrinsic that is overloaded on the type of its first argument."""
        kind = values[0].type
        lane = getattr(kind, "element", kind)
        name = f"llvm.{name}.{'' if lane is kind else f'v{LANES}'}{lane.intrinsic_name}"
        signature = ir.FunctionType(result, [value.type for value in values])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, values)


@_primitive(lambda bits: bits if isinstance(bits, _VectorType) else types.int64)
def popcount(code: _Code, bits: Any) -> Any:
    """The number of set bits, of a word or of each lane."""
    bits = bits if isinstance(code.types[0], _VectorType) else code.integer(0, bits)
    return code.call("ctpop", bits.type, bits)


@_primitive(lambda bits: types.int64)
def lowest_bit(code: _Code, bits: Any) -> Any:
    """The position of the lowest set bit, or 64 when there is none."""
    return code.call("cttz", ir.IntType(64), code.integer(0, bits), cgutils.false_bit)


@_primitive(lambda number: types.int64)
def natural(code: _Code, number: Any) -> Any:
    """The number, promised not to be negative, which spares indexing its test for wrap-around."""
    number = code.integer(0, number)
    code.builder.assume(code.builder.icmp_signed(">=", number, number.type(0)))
    return number


@_primitive(lambda: types.none)
def keep_rolled(code: _Code) -> None:
    """Stop LLVM from unrolling this loop, which would only slow one of so few turns."""
    nothing = ir.InlineAsm(ir.FunctionType(ir.VoidType(), []), "", "", side_effect=True)
    code.builder.call(nothing, [], attrs=("convergent", "nounwind", "readnone"))


@_primitive(lambda array, offset: array.dtype)
def item(code: _Code, array: Any, offset: Any) -> Any:
    """The item at an offset from the start of an array of any shape."""
    return code.builder.load(code.address(array, offset))


@_primitive(lambda array, offset: types.none)
def prefetch(code: _Code, array: Any, offset: Any) -> None:
    """Ask for an item before it is needed, so that cache misses overlap. Any offset is safe."""
    data = code.context.make_array(code.types[0])(code.context, code.builder, array).data
    address = code.builder.gep(data, [code.integer(1, offset)])
    options = [cgutils.int32_t(option) for option in (0, 3, 1)]  # read, keep in cache, data
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    function = cgutils.get_or_insert_function(code.builder.module, kind, "llvm.prefetch.p0")
    code.builder.call(function, [code.builder.bitcast(address, cgutils.voidptr_t), *options])


@_primitive(lambda array, index: _VectorType(array.dtype))
def load(code: _Code, array: Any, index: Any) -> Any:
    """The 32 items that start at an index."""
    kind = code.context.get_value_type(_VectorType(code.types[0].dtype))
    return code.builder.load(
        code.builder.bitcast(code.address(array, index), kind.as_pointer()), align=1
    )


@_primitive(lambda array, index, vector: types.none)
def store(code: _Code, array: Any, index: Any, vector: Any) -> None:
    """Write the 32 items that start at an index."""
    vector = code.vector(2, vector, like=0)
    address = code.builder.bitcast(code.address(array, index), vector.type.as_pointer())
    code.builder.store(vector, address, align=1)


@_primitive(lambda array, number: _VectorType(array.dtype))
def filled(code: _Code, array: Any, number: Any) -> Any:
    """A vector of the array's item type, with the number in every lane."""
    return code.vector(1, number, like=0)


@_primitive(lambda mask, chosen, otherwise: chosen)
def where(code: _Code, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen` in the lanes whose bit is set in the mask, and `otherwise` in the rest."""
    word = code.builder.trunc(code.integer(0, mask), ir.IntType(LANES))
    flags = code.builder.bitcast(word, ir.VectorType(ir.IntType(1), LANES))
    return code.builder.select(flags, chosen, code.vector(2, otherwise, like=1))


@_primitive(lambda vector, other: types.int64)
def equal(code: _Code, vector: Any, other: Any) -> Any:
    """The mask of the lanes in which two vectors, or a vector and a number, are equal."""
    flags = code.builder.icmp_signed("==", vector, code.vector(1, other, like=0))
    return code.builder.zext(code.builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))


@_primitive(lambda left, right: left)
def minimum(code: _Code, left: Any, right: Any) -> Any:
    """The lesser of two signed integers in each lane."""
    return code.call("smin", left.type, left, code.vector(1, right, like=0))


@_primitive(lambda vector: types.int64)
def least(code: _Code, vector: Any) -> Any:
    """The least of the signed integers in the lanes."""
    lane = code.call("vector.reduce.smin", vector.type.element, vector)
    return code.builder.sext(lane, ir.IntType(64))


@_primitive(lambda vector: _VectorType(types.float32))
def real(code: _Code, vector: Any) -> Any:
    """Integer lanes as floating-point ones."""
    return code.builder.sitofp(vector, ir.VectorType(ir.FloatType(), LANES))


@_primitive(lambda vector: _VectorType(types.int32))
def ordinal(code: _Code, vector: Any) -> Any:
    """Integers that compare as these non-negative floating-point lanes do, only faster."""
    return code.builder.bitcast(vector, ir.VectorType(ir.IntType(32), LANES))


def _define_operator(operation: Primitive, on_integers: str, on_reals: str = "") -> None:
    """Let `vector OP vector` and `vector OP number` work lane by lane."""

    def typing(_: Any) -> Primitive:
        return lambda left, right: left if isinstance(left, _VectorType) else None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name = on_reals if isinstance(signature.args[0].dtype, types.Float) else on_integers
        right = _Code(context, builder, signature.args).vector(1, values[1], like=0)
        return getattr(builder, name)(values[0], right)

    type_callable(operation)(typing)
    for right in (_VectorType, types.Number):
        lower_builtin(operation, _VectorType, right)(generate)


for _operations, _names in {
    (operator.and_, operator.iand): ("and_",),
    (operator.or_, operator.ior): ("or_",),
    (operator.add, operator.iadd): ("add", "fadd"),
    (operator.sub, operator.isub): ("sub", "fsub"),
    (operator.mul,): ("mul", "fmul"),
    (operator.truediv,): ("sdiv", "fdiv"),
}.items():
    for _operation in _operations:
        _define_operator(_operation, *_names)
