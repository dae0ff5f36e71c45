"""The built-in bots and the starters. They are run as programs and never imported."""
