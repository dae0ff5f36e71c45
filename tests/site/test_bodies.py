from waitress.adjustments import Adjustments

from diam_arena.site.traffic import MOST_IN_MEMORY, SMALL, Parser


def arriving():
    parser = Parser(Adjustments(inbuf_overflow=10 * SMALL))
    parser.received(f"POST / HTTP/1.1\r\nContent-Length: {3 * SMALL}\r\n\r\n".encode())
    for _ in range(2):
        parser.received(bytes(SMALL))
    return parser


def test_only_a_few_large_bodies_are_in_memory_at_once():
    parsers = [arriving() for _ in range(MOST_IN_MEMORY + 1)]
    assert [each.body_rcv.buf.overflowed for each in parsers] == [False] * MOST_IN_MEMORY + [True]
    parsers.pop().close()
    parsers.pop()
    assert not arriving().body_rcv.buf.overflowed
