"""All that differs between operating systems. Nothing outside this package asks which one it is on.

Linux gets ipc sockets, /proc and the sandbox. Other systems get the portable path: loopback TCP and
psutil. DIAM_ARENA_PORTABLE=1 selects the portable path on Linux too, so that it can be tested there.
"""

import os
import sys

LINUX_FACILITIES = sys.platform == "linux" and not os.environ.get("DIAM_ARENA_PORTABLE")
