"""The machine code of ``quads``, as LLVM's vector instructions, which it can translate for any processor."""

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

LANES = 4

_DOUBLES, _BITS, _FLAGS = (ir.VectorType(lane, LANES) for lane in (ir.DoubleType(), ir.IntType(64), ir.IntType(1)))
_INT = ir.IntType(32)
_ARITHMETIC = {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}
_COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}


class _Vector(types.Type):
    pass


_QUAD, _MASK = _Vector("quad"), _Vector("quad_mask")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _DOUBLES if kind == _QUAD else _FLAGS)


class _Call(NamedTuple):
    context: Any
    builder: Any
    kinds: Any
    values: Any

    def number(self, position: int, kind: Any = types.intp) -> Any:
        return self.context.cast(self.builder, self.values[position], self.kinds[position], kind)

    def quad(self, position: int) -> Any:
        """An argument, repeated in every lane if it is a lone number."""
        if self.kinds[position] == _QUAD:
            return self.values[position]
        return self.repeated(self.number(position, types.float64))

    def repeated(self, value: Any) -> Any:
        blank = ir.VectorType(value.type, LANES)(ir.Undefined)
        first = self.builder.insert_element(blank, value, _INT(0))
        return self.builder.shuffle_vector(first, blank, ir.VectorType(_INT, LANES)(None))

    def array(self, position: int) -> Any:
        return self.context.make_array(self.kinds[position])(self.context, self.builder, self.values[position])

    def address(self, position: int, index: list[Any]) -> Any:
        kind, array, checked = self.kinds[position], self.array(position), self.context.enable_boundscheck
        return cgutils.get_item_pointer(self.context, self.builder, kind, array, index, boundscheck=checked)

    def quad_address(self, position: int) -> Any:
        """In the array at a position, of the index that follows it."""
        index = [self.number(each) for each in range(position + 1, len(self.values))]
        if self.context.enable_boundscheck:
            self.address(position, [*index[:-1], self.builder.add(index[-1], index[-1].type(LANES - 1))])
        return self.builder.bitcast(self.address(position, index), _DOUBLES.as_pointer())

    def intrinsic(self, name: str, *values: Any) -> Any:
        kind = ir.FunctionType(_DOUBLES, [value.type for value in values])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{name}"), values)


def register(quads: Mapping[str, Any]) -> None:
    """Give numba the operators, and the functions of ``quads`` by name."""
    for name, instruction in _ARITHMETIC.items():
        for function in getattr(operator, name), getattr(operator, f"i{name}"):
            _operator(function, _QUAD, lambda call, do=instruction: getattr(call.builder, do)(*map(call.quad, (0, 1))))
    for name, sign in _COMPARISONS.items():
        _operator(
            getattr(operator, name),
            _MASK,
            lambda call, sign=sign: call.builder.fcmp_ordered(sign, *map(call.quad, (0, 1))),
        )
    _operator(operator.ne, _MASK, lambda call: call.builder.fcmp_unordered("!=", *map(call.quad, (0, 1))))
    for function, code in (
        (operator.and_, lambda call: call.builder.and_(*call.values)),
        (operator.or_, lambda call: call.builder.or_(*call.values)),
    ):
        _define(function, [(_Vector, _Vector)], lambda *kinds: kinds == (_MASK, _MASK) and _MASK, code)
    _define(
        abs, [(_Vector,)], lambda kind: kind == _QUAD and _QUAD, lambda call: call.intrinsic("fabs.v4f64", *call.values)
    )
    _define(
        operator.getitem,
        [(_Vector, types.Integer)],
        lambda kind, _: isinstance(kind, _Vector) and (types.float64 if kind == _QUAD else types.boolean),
        lambda call: call.builder.extract_element(*call.values),
    )
    functions: dict[str, tuple[Callable[..., Any], Callable[[_Call], Any]]] = {
        "load": (
            lambda array, *index: _holds_quads(array, index) and _QUAD,
            lambda call: call.builder.load(call.quad_address(0), align=8),
        ),
        "store": (lambda _, array, *index: _holds_quads(array, index) and types.none, _store),
        "gather": (lambda values, *_: values.dtype == types.float64 and _QUAD, _pick),
        "broadcast": (lambda _: _QUAD, lambda call: call.quad(0)),
        "where": (_choice, _where),
        "any_lane": (lambda _: types.boolean, _anywhere),
        "sqrt4": (lambda _: _QUAD, lambda call: call.intrinsic("sqrt.v4f64", call.quad(0))),
        "frexp4": (lambda _: types.UniTuple(_QUAD, 2), _binary_parts),
    }
    for name, (result, emit) in functions.items():
        _define(quads[name], [(types.VarArg(types.Any),)], result, emit)


def _operator(function: Any, result: _Vector, emit: Callable[..., Any]) -> None:
    forms = [(_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)]
    _define(function, forms, lambda *kinds: _QUAD in kinds and result, emit)


def _define(function: Any, forms: list[Any], result: Callable[..., Any], emit: Callable[[_Call], Any]) -> None:
    """``result`` gives the type returned for the types of the arguments, or False if they are not for us."""

    class Typing(AbstractTemplate):
        def generic(self, kinds: Any, _: Any) -> Any:
            returned = result(*kinds)
            return None if returned is False else returned(*kinds)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(_Call(context, builder, signature.args, values))

    infer_global(function)(Typing)
    for form in forms:
        lower_builtin(function, *form)(lower)


def _holds_quads(array: Any, index: Any) -> bool:
    return bool(array.dtype == types.float64 and array.layout == "C" and array.ndim == len(index))


def _store(call: _Call) -> Any:
    call.builder.store(call.quad(0), call.quad_address(1), align=8)
    return call.context.get_dummy_value()


def _pick(call: _Call) -> Any:
    builder, start, count = call.builder, call.number(2), call.array(1).nitems
    inside = builder.icmp_signed("<", _BITS(list(range(LANES))), call.repeated(builder.sub(count, start)))
    nothing = _DOUBLES([math.nan] * LANES)
    everyone = builder.icmp_signed("==", count, call.array(0).nitems)
    quad = cgutils.alloca_once(builder, _DOUBLES)
    with builder.if_else(builder.and_(everyone, ir.IntType(1)(call.kinds[0].layout == "C"))) as (adjacent, scattered):
        with adjacent:
            address = builder.bitcast(call.address(0, [start]), _DOUBLES.as_pointer())
            builder.store(call.intrinsic("masked.load.v4f64.p0", address, _INT(8), inside, nothing), quad)
        with scattered:
            found = nothing
            for lane in range(LANES):
                place = builder.add(start, start.type(lane))
                place = builder.select(builder.icmp_signed("<", place, count), place, start)
                column = call.context.cast(
                    builder, builder.load(call.address(1, [place])), call.kinds[1].dtype, types.intp
                )
                found = builder.insert_element(found, builder.load(call.address(0, [column])), _INT(lane))
            builder.store(builder.select(inside, found, nothing), quad)
    return builder.load(quad)


def _choice(condition: Any, *options: Any) -> Any:
    if condition == _MASK:
        return _QUAD
    return types.intp if all(isinstance(option, types.Integer) for option in options) else types.float64


def _where(call: _Call) -> Any:
    if call.kinds[0] == _MASK:
        return call.builder.select(call.values[0], call.quad(1), call.quad(2))
    kind = _choice(*call.kinds)
    chosen = call.builder.select(call.number(0, types.boolean), call.number(1, kind), call.number(2, kind))
    # Otherwise LLVM turns it back into a branch wherever the condition is slow to come.
    chosen.set_metadata("unpredictable", call.builder.module.add_metadata([]))
    return chosen


def _anywhere(call: _Call) -> Any:
    return cgutils.is_not_null(call.builder, call.builder.bitcast(call.values[0], ir.IntType(LANES)))


def _binary_parts(call: _Call) -> Any:
    builder = call.builder

    def under(exponent: int, fraction: Any) -> Any:
        return builder.bitcast(builder.or_(fraction, _BITS([(1023 + exponent) << 52] * LANES)), _DOUBLES)

    bits = builder.bitcast(call.values[0], _BITS)
    mantissa = under(-1, builder.and_(bits, _BITS([2**52 - 1] * LANES)))
    # The last bits of 2⁵² count in ones, which spares a conversion that many processors lack.
    exponent = builder.fsub(under(52, builder.lshr(bits, _BITS([52] * LANES))), _DOUBLES([2.0**52 + 1022] * LANES))
    return cgutils.pack_array(builder, [mantissa, exponent])
