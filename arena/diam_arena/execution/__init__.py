"""What plays games: the runner, the workers and the cluster. Each worker imports this, so it is empty."""
