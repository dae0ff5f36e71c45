"""Runs inside the sandbox: opens a TCP port on its private loopback, hands it out, and becomes the bot.

The arena then serves that socket directly, so a bot without ipc needs no network and no relay.
Usage: python -c SOURCE DESCRIPTOR PORT COMMAND...
"""

import os
import signal
import socket
import sys

if __name__ == "__main__" and sys.platform == "linux":
    with (
        socket.socket(fileno=int(sys.argv[1])) as arena,
        socket.create_server(("127.0.0.1", int(sys.argv[2]))) as listener,
    ):
        socket.send_fds(arena, [b"."], [listener.fileno()])
    # Python ignores these, and the bot would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(sys.argv[3], sys.argv[3:])
    except OSError as error:
        sys.exit(f"cannot run {sys.argv[3]}: {error.strerror}")
