"""An author's tools: `new`, `check`, `debug` and `play`."""
