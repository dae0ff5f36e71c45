"""One game: its clocks, its players and its record. No socket or process is known here."""
