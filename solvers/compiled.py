"""How functions are compiled, and three operations that keep their inner loops quick.

The scalar ones are LLVM instructions rather than Numba functions because they keep the precision of
their argument, where Numba would widen float32 at the first constant.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic, register_jitable
from numpy.polynomial import Chebyshev, Polynomial

INDEX_BITS = 12
INDEX_MASK = (1 << INDEX_BITS) - 1
# No `fastmath` as a whole: it would assume away the infinities that report an overflow.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "nsz"}, "no_cfunc_wrapper": True}
inner: Any = register_jitable(**_OPTIONS)  # for what only compiled code calls: with no wrapper, it compiles sooner


def compiled(function: Callable[..., Any]) -> Any:
    """Compile without the GIL, and keep the machine code on disk if any cache folder can be written."""
    try:
        return njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return njit(**_OPTIONS)(function)


@intrinsic
def exp_of_negative(_: Any, x: Any) -> Any:
    """exp(min(x, 0)) to a few units in the last place. Numba's own exp is a scalar call."""
    # The floor keeps later products clear of subnormal numbers, which are slow.
    mantissa_bits, exponent_bias, degree, floor = (23, 127, 6, -60) if x.bitwidth == 32 else (52, 1023, 10, -300)
    polynomial = Chebyshev.interpolate(np.exp, degree, [-math.log(2) / 2, math.log(2) / 2]).convert(kind=Polynomial)
    log2_high = 0.693359375  # so few bits that its multiples are exact
    log2_low = -2.1219444005469058e-4

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        (value,) = arguments
        real, integer = value.type, ir.IntType(x.bitwidth)

        def multiply_add(a: Any, b: Any, c: Any) -> Any:
            return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

        value = builder.select(builder.fcmp_ordered(">", value, real(floor)), value, real(floor))
        value = builder.select(builder.fcmp_ordered("<", value, real(0)), value, real(0))
        # Adding this rounds to a whole number, and leaves the biased exponent in the low bits.
        rounder = real(1.5 * 2**mantissa_bits + exponent_bias)
        shifted = multiply_add(value, real(1 / math.log(2)), rounder)
        power = builder.fsub(shifted, rounder)
        rest = multiply_add(power, real(-log2_low), multiply_add(power, real(-log2_high), value))
        # The polynomial by Estrin's scheme, whose steps do not wait for one another as Horner's do.
        terms = [real(1.0), *map(real, polynomial.coef[1:].tolist())]
        while len(terms) > 1:
            pairs = [multiply_add(high, rest, low) for low, high in zip(terms[::2], terms[1::2], strict=False)]
            terms, rest = pairs + terms[2 * len(pairs) :], builder.fmul(rest, rest)
        two_to_power = builder.shl(builder.bitcast(shifted, integer), integer(mantissa_bits))
        return builder.fmul(terms[0], builder.bitcast(two_to_power, real))

    return x(x), emit


@intrinsic
def rank_key(_: Any, value: Any, index: Any) -> Any:
    """An integer that sorts as `value` does, with `index` in its low bits: its max is an argmax."""
    width = value.bitwidth

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        integer = ir.IntType(width)
        bits = builder.bitcast(arguments[0], integer)
        flip_negatives = builder.lshr(builder.ashr(bits, integer(width - 1)), integer(1))
        ordered = builder.and_(builder.xor(bits, flip_negatives), integer(~INDEX_MASK))
        return builder.or_(ordered, builder.trunc(arguments[1], integer))

    return types.Integer.from_bitwidth(width)(value, types.int64), emit


@intrinsic
def borrowed(_: Any, argument: Any) -> Any:
    """The same array, or tuple that holds arrays, without reference counts. Only for a function's arguments.

    Numba counts each slice with an atomic instruction, which costs more than a short loop over that slice.
    """

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        def uncounted(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                place = context.data_model_manager[kind].get_field_position("meminfo")
                return builder.insert_value(value, value.type.elements[place](None), place)
            for place, part in enumerate(kind if isinstance(kind, types.BaseTuple) else ()):
                value = builder.insert_value(value, uncounted(part, builder.extract_value(value, place)), place)
            return value

        return uncounted(argument, arguments[0])

    return argument(argument), emit
