"""A generated table of dates to translate, small enough to learn in a minute."""

import datetime
import random

_MONTHS = "January February March April May June July August September October November December"
_FORMS = (
    *("{d} {month} {y}", "{month} {d}, {y}", "{d} {mon} {y}", "{mon} {d} {y}"),
    *("{d:02}.{m:02}.{y}", "{m}/{d}/{y}"),
)


def dates(count: int = 15_000) -> list[tuple[str, str]]:
    rng = random.Random(0)
    pairs = []
    for _ in range(count):
        day = datetime.date(1900, 1, 1) + datetime.timedelta(rng.randrange(140 * 365))
        month = _MONTHS.split()[day.month - 1]
        text = rng.choice(_FORMS).format(
            d=day.day, m=day.month, y=day.year, month=month, mon=month[:3]
        )
        pairs.append((text, day.isoformat()))
    return pairs
