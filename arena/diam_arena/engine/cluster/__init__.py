"""Plays on the workers of a Dask cluster, with no shared file system.

On the coordinator, `roll` knows the workers that `link` reaches, `catalogue` gets each bot built on them,
and `executor` deals out the work, all in one `background` loop. On each Dask worker, a `remote` session
takes in the files that `shipping` packed, and hands the work to a local executor.
"""
