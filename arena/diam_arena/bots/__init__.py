"""What a bot is, how it is built, and why it failed."""
