"""Single processor instructions, for use inside kernels."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def _counting(instruction: str, *flags: ir.Constant) -> Any:
    def typer(context: Any, word: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(arguments[0], *flags)

        return types.int64(types.uint64), build

    typer.__name__ = instruction
    return intrinsic(typer)


_DEFINED_AT_ZERO = ir.Constant(ir.IntType(1), 0)
popcount: Any = _counting("ctpop")
trailing_zeros: Any = _counting("cttz", _DEFINED_AT_ZERO)
leading_zeros: Any = _counting("ctlz", _DEFINED_AT_ZERO)


def _load_word(context: Any, data: Any, index: Any) -> Any:
    """The eight bytes of `data` from `index` on. The caller keeps them within the array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        address = builder.gep(array.data, [arguments[1]])
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(data, types.int64), build


load_word: Any = intrinsic(_load_word)
