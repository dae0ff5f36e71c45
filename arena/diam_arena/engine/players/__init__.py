"""Makes a referee's Player from a program.

A GameTable (`table`) seats Programs for games: each seat's player keeps a `conversation` with one process.
"""
