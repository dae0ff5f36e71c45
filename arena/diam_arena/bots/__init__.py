"""Makes a referee's Player from a program.

A BOT argument becomes a Source (`sources`), which is copied and built into a Program (`builds`). A Table
(`table`) seats Programs for games: each seat's `player` keeps a `conversation` with one process.
"""
