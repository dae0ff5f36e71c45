"""Bounds the memory that requests take while they arrive, which is before anyone has had to sign in."""

from typing import Any
from weakref import WeakSet

from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

SMALL = 512 << 10
MOST_IN_MEMORY = 8
_large: WeakSet[HTTPRequestParser] = WeakSet()


class Parser(HTTPRequestParser):
    """A few large bodies stay in memory, and any more wait in temporary files."""

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.chunked or self.content_length > SMALL:
            if len(_large) < MOST_IN_MEMORY:
                _large.add(self)
            else:
                receiver: Any = self.body_rcv
                receiver.buf.overflow = SMALL


class Channel(HTTPChannel):
    parser_class = Parser
