"""Devices and threads."""

import functools
from typing import NamedTuple

from fieldline import _core


class DeviceInfo(NamedTuple):
    """One device. `id` is what a `device` argument takes to choose it."""

    id: str
    name: str
    is_gpu: bool
    has_double: bool
    memory_bytes: int


def devices() -> list[DeviceInfo]:
    """The CPU, and each device that CUDA or OpenCL offers."""
    return [DeviceInfo(*entry) for entry in _core.devices()]


def threads() -> int:
    """The number of threads of the CPU back end and of all work on the host."""
    return _core.thread_count()


def set_threads(count: int) -> None:
    """Sets that number for all later calls. At first it is one a core, or OMP_NUM_THREADS."""
    _core.set_thread_count(count)


@functools.cache
def shared_device(choice: str) -> _core.Device:
    """Stays open, with the kernels that were built on it."""
    return _core.Device(choice)
