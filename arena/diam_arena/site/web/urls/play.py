"""The addresses of playing a bot in the browser."""

from django.urls import URLPattern

SITE: list[URLPattern] = []
COMPETITION: list[URLPattern] = []
