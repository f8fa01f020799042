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


def _load_word(context: Any, data: Any, index: Any) -> Any:
    """The eight bytes of `data` from `index` on. The caller keeps them within the array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        address = builder.gep(array.data, [arguments[1]])
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(data, types.int64), build


load_word: Any = intrinsic(_load_word)


def _prefetch(context: Any, data: Any, index: Any) -> Any:
    """Has the processor fetch an entry of a contiguous array. Any index is harmless."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        address = builder.bitcast(builder.gep(array.data, [arguments[1]]), _BYTES)
        kind = ir.FunctionType(ir.VoidType(), [_BYTES, *[_INT] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [_BYTES], kind)
        to_read, into_every_cache, as_data = _INT(0), _INT(3), _INT(1)
        builder.call(function, [address, to_read, into_every_cache, as_data])

    return types.void(data, types.int64), build


_BYTES, _INT = ir.IntType(8).as_pointer(), ir.IntType(32)
prefetch: Any = intrinsic(_prefetch)
