"""Plays a league's batches on the workers of a Dask cluster, with no shared file system.

On the coordinator, `executor` deals batches to the workers that `link` reaches. On each Dask worker a
`remote` session takes in the bots that `shipping` packed, has a `builder` process make programs of them,
and owns the same worker processes as a local league. Only `link` and `remote` import Dask.
"""
