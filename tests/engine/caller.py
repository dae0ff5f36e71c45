"""What a program that calls the arena must find as it left it."""

import ctypes
import logging
import os
import resource
import signal
import threading
import warnings

import psutil


def state():
    adopts = ctypes.c_int()
    ctypes.CDLL(None).prctl(37, ctypes.byref(adopts), 0, 0, 0)
    loggers = [each for each in logging.root.manager.loggerDict.values() if isinstance(each, logging.Logger)]
    return {
        "cores": os.sched_getaffinity(0),
        "limits": [resource.getrlimit(kind) for kind in (resource.RLIMIT_FSIZE, resource.RLIMIT_CORE)],
        "adopts orphans": adopts.value,
        "children": {child.pid for child in psutil.Process().children()},
        "threads": {thread.name for thread in threading.enumerate()},
        "files": sorted(os.listdir("/proc/self/fd")),
        "signals": [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        "logging": (logging.root.manager.disable, [each.name for each in loggers if each.filters]),
        "warnings": list(warnings.filters),
    }
