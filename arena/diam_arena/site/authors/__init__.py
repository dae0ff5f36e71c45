"""What a site tells an author's terminal: how they stand, and what its check asks of a bot."""
