"""A Jython script: writes a CSV of marks, reads it back and reports as JSON."""

import collections
import csv
import json
import re
from StringIO import StringIO

from java.util import Random, TreeMap

SUBJECTS = ["algebra", "biology", "drawing", "history", "music"]
Mark = collections.namedtuple("Mark", "pupil subject score")

random = Random(7)
sheet = StringIO()
csv.writer(sheet).writerows(
    ("%s-%02d" % (form, seat), subject, 35 + random.nextInt(66))
    for form in ("7a", "7b", "8a")
    for seat in range(25)
    for subject in SUBJECTS
)

marks = [Mark(p, s, int(n)) for p, s, n in csv.reader(sheet.getvalue().splitlines())]
by_form = collections.defaultdict(list)
totals = TreeMap()
for mark in marks:
    by_form[re.match(r"(\d[a-z])-", mark.pupil).group(1)].append(mark)
    totals[mark.pupil] = totals.getOrDefault(mark.pupil, 0) + mark.score

print(
    json.dumps(
        {
            "best": sorted(totals, key=lambda pupil: (-totals[pupil], pupil))[:5],
            "failed": collections.Counter(m.subject for m in marks if m.score < 50),
            "mean": {form: "%.2f" % (sum(m.score for m in ms) / float(len(ms))) for form, ms in by_form.items()},
        },
        indent=2,
        sort_keys=True,
    )
)
