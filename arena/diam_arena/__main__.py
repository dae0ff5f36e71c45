from diam_arena.cli import main

main()
