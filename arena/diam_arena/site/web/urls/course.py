"""The addresses of a course."""

from django.urls import URLPattern

COMPETITION: list[URLPattern] = []
