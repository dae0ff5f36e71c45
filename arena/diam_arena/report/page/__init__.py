"""report.html, and the components that it shares with the feedback pages and the site.

`collector` gathers what the page needs in one pass over the games, `content` turns that into the page's data,
and `document` wraps data or HTML in one file that works offline. static/ holds the ES modules and the styles.

A page of its own, with a replay:  `document(title, embed(replay_data(record), ply=12))`.

On a server, serve `assets.STATIC` as it is, link `styles/components.css`, and load `mount.js` as a module.
It starts every element from `component(name, data, fallback, **options)` in `document.py`. Nothing needs an
inline script or style. Each module in static/components/ gives the type of its data:

    viewer, linked-viewer   viewer.js, from `replay_data`     standings    standings.js
    board                   board.js                          ratings      ratings.js
    bracket, rounds         bracket.js, from `rounds_data`    history      history.js
    show                    show.js                           crosstable   crosstable.js
    theme                   theme.js, which takes no data

From a script, `mounted(element).update(data)` redraws one and keeps the reader's place, or call it yourself:
`standings(element, {rows})`. site/static/ is checked as if it were served from the same folder, so its
site/play.js imports "../components/board.js". `board` and `show` describe their seams.
"""
