"""The rules of a competition, as plain functions that the pages, the API and `admin` share.

`access` says who may see and do what. A function that will not do as it is asked raises a `Refusal`.
"""
