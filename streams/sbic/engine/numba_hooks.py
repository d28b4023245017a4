"""The only code that touches numba's private parts. It is pinned for their sake."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pickle import UnpicklingError
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, sigutils
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys
from numba.extending import _Intrinsic, intrinsic, register_jitable
from numpy.typing import NDArray

from sbic.engine.fingerprint import compute_fingerprint

log = logging.getLogger(__name__)

# LLVM's inlining compiles in half the time of numba's own.
_INLINE_OPTIONS = {"forceinline": True, "error_model": "numpy", "_nrt": False}


class _Cache(FunctionCache):  # type: ignore[misc]
    """Names each cache file after a fingerprint of all that is compiled into the kernel.

    numba checks only the kernel's own source file, and not the functions and constants that it
    imports. A failure to read or write the cache costs a compilation, and raises no exception.
    """

    def __init__(self, function: Any, dispatcher: Any) -> None:
        super().__init__(function)
        self._dispatcher, self._source_stamp = dispatcher, self._impl.locator.get_source_stamp()

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would load its whole compiler first, which takes longer than a short run does.
        rtsys.initialize(context)
        self._select_file(signature)
        try:
            return self._load_overload(signature, context)
        except (OSError, EOFError, UnpicklingError):
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        self._select_file(signature)
        try:
            self._save_overload(signature, result)
        except (OSError, EOFError, UnpicklingError) as error:
            _warn_once(getattr(error, "strerror", None) or "a cache file is corrupt")

    def _select_file(self, signature: Any) -> None:
        # numba writes the index before the data. Were a name reused for other code, an interrupted
        # write would leave a valid index that points to the old kernel.
        argument_types, _ = sigutils.normalize_signature(signature)
        versions = numba.__version__, self._source_stamp
        inputs = self._dispatcher, argument_types, _INLINE_OPTIONS, versions
        name = f"{self._impl.filename_base}-{compute_fingerprint(inputs, _unwrap)}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, self._source_stamp)


class _MissingCache(NullCache):  # type: ignore[misc]
    def save_overload(self, signature: Any, result: Any) -> None:
        _warn_once("no cache directory is writable")


@cache
def _warn_once(cause: str) -> None:
    log.warning(
        f"Compiled kernels cannot be saved ({cause}), so each start compiles them again, which can"
        " take minutes. Set NUMBA_CACHE_DIR to a writable directory that has free space."
    )


def _unwrap(value: Any) -> Any:
    """Return the plain values that define one of numba's objects, or else `value`."""
    if isinstance(value, Dispatcher):
        return value.py_func, value.targetoptions
    if isinstance(value, _Intrinsic):
        return value._defn
    if isinstance(value, numba.types.ExternalFunction):
        return value.symbol, str(value.sig)
    if isinstance(value, numba.types.BaseTuple):  # Its name omits a named tuple's fields.
        return getattr(value, "instance_class", None), value.types
    if isinstance(value, numba.types.Type):
        return str(value)
    return value


def compiled(function: Any, counts_references: bool) -> Any:
    dispatcher = numba.njit(nogil=True, error_model="numpy", _nrt=counts_references)(function)
    try:
        dispatcher._cache = _Cache(function, dispatcher)
    except RuntimeError:  # numba found no writable directory.
        dispatcher._cache = _MissingCache()
    return dispatcher


def inlined(function: Any) -> Any:
    return register_jitable(**_INLINE_OPTIONS)(function)


def _prefetch(_: Any, array: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        held = context.make_array(array)(context, builder, arguments[0])
        offset = builder.mul(arguments[1], builder.extract_value(held.strides, 0))
        address = cgutils.pointer_add(builder, held.data, offset, cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, *map(cgutils.int32_t, (0, 3, 1))])  # Read, keep, data.

    return numba.void(array, numba.intp), emit


# In a kernel, has the processor start to load a row that is needed soon. Any row number is safe.
prefetch: Callable[[NDArray[Any], int], None] = intrinsic(_prefetch)
# How many steps ahead to ask for a row.
AHEAD = 12
# In a kernel, the system's `pread`: a file, an address, a size and an offset give the bytes read.
read_at: Callable[[int, int, int, int], int] = numba.types.ExternalFunction(
    "pread", numba.intp(numba.intc, numba.intp, numba.intp, numba.int64)
)
