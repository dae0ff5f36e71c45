"""What a bot is: its files, manifest and digest, and how downloads and untidy work are read."""
