"""The process that builds, checks and plays for a site. `loop` is the place to start reading.

To give it more to do, write a `Duty` that offers jobs to the `queue`, and list it in `loop.DUTIES`. This
module imports nothing, since a cluster's workers load `check_job` from here and need no Django.
"""
