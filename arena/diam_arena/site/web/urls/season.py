"""The addresses of rounds, finals and the season."""

from django.urls import URLPattern

COMPETITION: list[URLPattern] = []
