"""The referee and everything around it. The command line is public; these modules are private."""

__version__ = "0.1.0"
