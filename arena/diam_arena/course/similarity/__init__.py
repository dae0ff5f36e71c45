"""Finds code that is alike, whatever its names and layout. It is evidence for a person, and no verdict."""
