"""All that knows the rules: the referee and its records, the opening books and the solver.

No socket or process is known here.
"""
