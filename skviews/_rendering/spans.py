"""The rasteriser's depth test along a row, several pixels to an instruction.

Most rows of a face are a few pixels long. A plain loop over them spends its time on
mispredicted branches and is too short for the compiler to vectorise, so the masked
vector operations are written out. That makes the rasteriser over twice as fast.
"""

# numba wants the same parameters, without annotations, in all forms of a function.
# mypy: allow-untyped-defs

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from skviews._core.compiled import inline

LANES = 8


@inline
def fill_span(
    depths: NDArray,
    indices: NDArray,
    start: int,
    stop: int,
    near: float,
    step: float,
    face: int,
) -> None:
    """Draw `face` from flat position `start` to `stop`, wherever it is the nearest.

    Its inverse depth is `near` at `start`, and grows by `step` with each pixel.
    """
    while True:  # Even an empty span takes one turn, which spares a branch.
        _fill_block(depths, indices, start, stop - start, near, step, face)
        start, near = start + LANES, near + LANES * step
        if start >= stop:
            return


def _fill_block(depths, indices, start, count, near, step, face):
    """What `_vector_block` does. It runs only when compilation is switched off."""
    for lane in range(min(count, LANES)):
        if near + lane * step > depths.flat[start + lane]:
            depths.flat[start + lane] = near + lane * step
            indices.flat[start + lane] = face


@overload(_fill_block)
def _compiled_block(depths, indices, start, count, near, step, face):
    """Refuse other buffers than the C-contiguous float32 and int32 that are assumed."""
    if (depths, indices) != (types.float32[:, ::1], types.int32[:, ::1]):
        return None
    return lambda depths, indices, start, count, near, step, face: _vector_block(
        depths.ctypes.data, indices.ctypes.data, start, count, near, step, face
    )


@intrinsic
def _vector_block(typing, depths, indices, start, count, near, step, face):
    address, whole, real = types.uintp, types.int32, types.float32
    return types.void(address, address, address, whole, real, real, whole), _emit_block


def _emit_block(context: Any, code: ir.IRBuilder, signature: Any, values: Any) -> None:
    depths, indices, start, count, near, step, face = values
    whole = ir.IntType(32)
    wholes, reals = ir.VectorType(whole, LANES), ir.VectorType(ir.FloatType(), LANES)

    def repeat(value: Any) -> Any:
        empty = ir.VectorType(value.type, LANES)(None)
        first = code.insert_element(empty, value, whole(0))
        return code.shuffle_vector(first, empty, wholes(None))

    def masked(operation: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        name = f"llvm.masked.{operation}.p0"
        return code.call(code.module.declare_intrinsic(name, fnty=kind), arguments)

    offset, alignment = code.mul(start, start.type(4)), whole(4)
    depths = code.inttoptr(code.add(depths, offset), reals.as_pointer())
    indices = code.inttoptr(code.add(indices, offset), wholes.as_pointer())
    lanes = wholes(np.arange(LANES).tolist())
    inside = code.icmp_signed("<", lanes, repeat(count))
    new = code.fadd(repeat(near), code.fmul(repeat(step), code.sitofp(lanes, reals)))
    old = masked(f"load.v{LANES}f32", reals, depths, alignment, inside, reals(None))
    wins = code.and_(inside, code.fcmp_ordered(">", new, old))
    masked(f"store.v{LANES}f32", ir.VoidType(), new, depths, alignment, wins)
    masked(f"store.v{LANES}i32", ir.VoidType(), repeat(face), indices, alignment, wins)
