"""Where Django finds the site's models, which lie with their features, and what must hear their signals.

The modules beside this one hold the names by which the released migration 0001 imports three defaults.
"""

import diam_arena.site.accounts.models
import diam_arena.site.action_log
import diam_arena.site.competitions.models
import diam_arena.site.courses.models
import diam_arena.site.erasure.models
import diam_arena.site.grades.merging
import diam_arena.site.grades.models
import diam_arena.site.ladder.models
import diam_arena.site.lti.delivery_models
import diam_arena.site.lti.models
import diam_arena.site.people.models
import diam_arena.site.receipts
import diam_arena.site.rounds.models
import diam_arena.site.runner.models
import diam_arena.site.uploads.models
import diam_arena.site.visitors.models  # noqa: F401
