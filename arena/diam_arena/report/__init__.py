"""Everything that is derived from the store: the tables, games.jsonl and the page."""
