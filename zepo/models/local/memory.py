"""Noticing that memory ran out, and telling glibc when to hand it back."""

import ctypes
import gc
import mmap
import re
import sys

# CUDA, MPS and the CPU allocator each raise a RuntimeError in their own words.
_OUT_OF_MEMORY = re.compile(r"out of memory|can't allocate memory|not enough memory", re.I)
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def is_out_of_memory(error: RuntimeError) -> bool:
    return bool(_OUT_OF_MEMORY.search(str(error)))


def release_freed_memory() -> None:
    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def reuse_freed_memory() -> None:
    """glibc would hand each layer's tensors back to the system, and take a page fault for each 4 kB anew."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 128 * 2**20)


def discard_pages(address: int, size: int) -> None:
    """Give up the whole pages of a range whose content is no longer needed."""
    start = -(-address // mmap.PAGESIZE) * mmap.PAGESIZE
    length = (address + size - start) // mmap.PAGESIZE * mmap.PAGESIZE
    if sys.platform == "linux" and length > 0:
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(length), mmap.MADV_DONTNEED)
