"""The unit of a rating."""

from math import log

ELO_PER_LOGIT = 400 / log(10)
