"""What plays games: the players, the workers, the runner and the cluster.

Each worker imports this module, so it is empty.
"""
