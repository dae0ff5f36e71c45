"""The competition server: a Django app, and a runner that plays its games on the arena's own engine.

They are two processes that share one folder, and talk only through its database. The web process never
unpacks, builds or runs a bot. The runner alone writes results folders and ratings.

Each feature has a folder, with those of these files that it needs, and its templates in templates/FEATURE:

    models.py  its tables, with the QuerySets and properties that say what a row means
    rules.py   what people can do, as plain functions that raise a Refusal when they will not
    forms.py   its forms
    pages.py   its views, with their addresses at the foot
    api.py     its routes under /api/v1
    jobs.py    what the runner does for it

The modules beside this one are what the features share. A new address also goes in tests/site/routes.py, and
in `tags.TABS` if it has a tab. A page extends site/base.html or site/competition.html.
"""
