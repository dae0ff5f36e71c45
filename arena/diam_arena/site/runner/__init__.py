"""The process that builds, checks and plays for a site. `loop` is the place to start reading.

To give it more to do, write a `Duty` and list it in `loop.DUTIES`. This module imports nothing, since a
cluster's workers load `worker` from here and need no Django.
"""
