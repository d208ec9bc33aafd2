"""Noticing that memory ran out, and handing it back, which glibc does not do of its own accord."""

import ctypes
import gc
import mmap
import re
import sys

# CUDA, MPS and the CPU allocator each raise a RuntimeError in their own words.
_OUT_OF_MEMORY = re.compile(r"out of memory|can't allocate memory|not enough memory", re.I)


def is_out_of_memory(error: RuntimeError) -> bool:
    return bool(_OUT_OF_MEMORY.search(str(error)))


def release_freed_memory() -> None:
    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def discard_pages(address: int, size: int) -> None:
    """Give up the whole pages of a range whose content is no longer needed."""
    start = -(-address // mmap.PAGESIZE) * mmap.PAGESIZE
    length = (address + size - start) // mmap.PAGESIZE * mmap.PAGESIZE
    if sys.platform == "linux" and length > 0:
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(length), mmap.MADV_DONTNEED)
