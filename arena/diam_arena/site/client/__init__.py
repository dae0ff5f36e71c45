"""A site as the command line reaches it, through its API. Nothing here needs the site's extra.

All that a site sends is foreign: `calls` bounds its size and time, and `answers` holds it to its shape.
"""
