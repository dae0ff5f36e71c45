"""Plays a league's batches on the workers of a Dask cluster, with no shared file system.

On the coordinator, `executor` deals batches to the workers that `link` reaches. On each Dask worker a
`station` takes in the bots' `parcels`, has a `builder` process make programs of them, and owns the same
worker processes as a local league. Only `link` and `station` import Dask.
"""
