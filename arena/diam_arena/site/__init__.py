"""The competition server: a Django app, and a runner that plays its games on the arena's own engine.

They are two processes that share one folder (`folder`), and talk only through its database (`models`). The
web process never unpacks, builds or runs a bot. The runner alone writes results folders and ratings.
"""
