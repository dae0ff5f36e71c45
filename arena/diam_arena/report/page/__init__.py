"""report.html, and the replay viewer that other pages embed.

`collector` gathers what the page needs in one pass over the games, `content` turns that into the page's
data, and `document` wraps data or HTML in a file that works offline. `viewer` is the replay viewer alone.
The scripts draw everything from that data; each page gets them joined into one module, in a fixed order.
"""
