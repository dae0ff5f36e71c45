"""The public functions: tournaments wired to results and reports."""
