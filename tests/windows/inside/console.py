"""A command in a hidden console of its own, in code page 437, whose keys a test presses.

Only a process in that console can do so. This file is that process too, and is driven over its pipes.
"""

import _winapi
import ctypes
import json
import msvcrt
import os
import signal
import struct
import subprocess
import sys
import time

KERNEL = ctypes.WinDLL("kernel32")
WIDTH, HEIGHT = 200, 150


class Console:
    def __init__(self, *command):
        self._driver = subprocess.Popen(
            [sys.executable, __file__, *map(str, command)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            creationflags=subprocess.CREATE_NO_WINDOW,
        )

    def _ask(self, *request):
        print(json.dumps(request), file=self._driver.stdin, flush=True)
        return json.loads(self._driver.stdout.readline())

    def press(self, key):
        """`key` is signal.CTRL_C_EVENT or signal.CTRL_BREAK_EVENT."""
        self._ask("press", key)

    def enter(self, line):
        self._ask("type", line + "\r")

    def wait_for(self, text):
        """The screen, once it shows `text`."""
        while True:
            status, screen = self._ask("look", None)
            if text in screen:
                return screen
            assert status is None, screen
            time.sleep(0.2)

    def finish(self, status=0):
        """The screen, once the command has ended with `status`."""
        while self._ask("look", None)[0] is None:
            time.sleep(0.2)
        ended, screen = self._ask("look", None)
        assert ended == status and "Traceback" not in screen, (ended, screen)
        return screen

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._driver.communicate()


def _handle(descriptor):
    return ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))


def _deliver(key):
    """Wine 8 sends no Ctrl-Break. Do as Windows does: run the handlers of each process in this console."""
    pids = (ctypes.c_uint32 * 64)()
    count = KERNEL.GetConsoleProcessList(pids, len(pids))
    for pid in pids[:count]:
        process = ctypes.c_void_p(_winapi.OpenProcess(_winapi.PROCESS_ALL_ACCESS, False, pid))
        handlers = ctypes.WinDLL("kernelbase").CtrlRoutine
        assert KERNEL.CreateRemoteThread(process, None, None, handlers, ctypes.c_void_p(key), 0, None)


def _drive(command, keys, screen):
    KERNEL.SetConsoleCP(437)
    KERNEL.SetConsoleOutputCP(437)
    assert KERNEL.SetConsoleScreenBufferSize(_handle(screen), WIDTH | HEIGHT << 16)
    KERNEL.SetConsoleCtrlHandler(None, False)
    for number in (signal.SIGINT, signal.SIGBREAK):
        signal.signal(number, lambda *_: None)
    process = subprocess.Popen(command, stdin=keys, stdout=screen, stderr=screen)
    cells, done = ctypes.create_unicode_buffer(WIDTH * HEIGHT), ctypes.byref(ctypes.c_uint32())
    for line in sys.stdin:
        action, value = json.loads(line)
        if action == "press":
            if not KERNEL.GenerateConsoleCtrlEvent(value, 0):
                _deliver(value)
        elif action == "type":
            for letter in value:
                key = struct.pack("<HxxiHHHHI", 1, True, 1, 13 * (letter == "\r"), 0, ord(letter), 0)
                assert KERNEL.WriteConsoleInputW(_handle(keys), key, 1, done)
        status = process.poll()
        assert KERNEL.ReadConsoleOutputCharacterW(_handle(screen), cells, len(cells), 0, done)
        text = "\n".join(cells[start : start + WIDTH].rstrip() for start in range(0, len(cells), WIDTH))
        print(json.dumps([status, text.rstrip()]), flush=True)
    process.kill()


if __name__ == "__main__":
    _drive(sys.argv[1:], os.open("CONIN$", os.O_RDWR), os.open("CONOUT$", os.O_RDWR))
