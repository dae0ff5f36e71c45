"""A clock for a real site, which a test can set. It runs on from there, and leaves the bots' clocks alone."""

import time
from datetime import datetime
from pathlib import Path


class Clock:
    def __init__(self, file, zone):
        self._file, self._zone = file, zone
        self.env = {"MADE_UP_CLOCK": str(file), "PYTHONPATH": str(Path(__file__).parent)}

    def set(self, written):
        moment = datetime.fromisoformat(written).replace(tzinfo=self._zone)
        draft = self._file.with_suffix(".draft")
        draft.write_text(str(moment.timestamp() - time.time()))
        draft.replace(self._file)
