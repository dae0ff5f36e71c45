"""Sending forms as a browser does, with the stamp of the page that they are on."""

import html
import re


def hidden_fields(page):
    found = re.findall(r'<input type="hidden" name="([^"]*)" value="([^"]*)">', page.text)
    fields = {}
    for name, value in found:
        fields.setdefault(html.unescape(name), []).append(html.unescape(value))
    return fields


def stamp(client, address="/account"):
    """Open a page now, and return the field that a form on it would send."""
    return {"stamp": hidden_fields(client.get(address))["stamp"][0]}


def is_question(response):
    return "site/question.html" in [each.name for each in response.templates]


def agree(client, question, **options):
    """Press the button of a page that asks before a loss."""
    assert is_question(question)
    return client.post(question.wsgi_request.get_full_path(), hidden_fields(question), **options)
