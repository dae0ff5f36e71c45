"""The pages that explain the grades."""
