"""Handing memory back to the system, which neither Python nor glibc does of its own accord."""

import ctypes
import gc
import mmap
import sys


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
