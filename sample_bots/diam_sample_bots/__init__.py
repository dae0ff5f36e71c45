"""The built-in bots and the starters. They are programs; `diam_arena.builtin_bot` gives one as a function."""
