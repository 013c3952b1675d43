"""The colours of the window and of the exported page, in light and in dark."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Colours:
    """Each is named for its one meaning, and is used for nothing else.

    The data colours stay apart for colour-blind readers.
    """

    page: str
    card: str
    ink: str
    muted: str
    line: str  # borders
    grid: str
    accent: str  # buttons and other controls
    accent_soft: str
    on_accent: str
    selected: str  # whatever the user has selected or points at
    selected_soft: str
    forward: str  # blue: what the network computes, such as states, predictions and losses
    forward_soft: str
    gradient: str  # orange: what flows back
    gradient_soft: str
    dropped: str  # the part of it that truncation drops
    U: str  # teal
    W: str  # purple
    V: str  # pink
    matters: str  # gold: how much a token or a unit matters to a prediction
    held_out: str  # a score on held-out data
    right: str  # green: a guess that matches a known answer, or a check that passed
    right_soft: str
    wrong: str  # red: a guess that does not, or trouble
    wrong_soft: str
    series: tuple[str, ...]  # for lines that stand for runs or classes, always with a key
    diverging: str  # the name of pyqtgraph's colour map for signed numbers, from blue to red


LIGHT = Colours(
    page="#f2f4f7",
    card="#ffffff",
    ink="#1b2230",
    muted="#5d6779",
    line="#d5dae2",
    grid="#eceff3",
    accent="#2462c8",
    accent_soft="#e7eefb",
    on_accent="#ffffff",
    selected="#1b2230",
    selected_soft="#e9ecf1",
    forward="#2462c8",
    forward_soft="#e7eefb",
    gradient="#d1590a",
    gradient_soft="#fdf0e4",
    dropped="#c3c9d3",
    U="#0a8494",
    W="#7d3fc0",
    V="#c4307f",
    matters="#b58a00",
    held_out="#1b2230",
    right="#0b8457",
    right_soft="#e0f3ea",
    wrong="#c0322b",
    wrong_soft="#fdeceb",
    series=("#1f3f77", "#56a8dc", "#8c5a3c", "#93a033", "#6b7585", "#d9a2b4", "#2b2b2b", "#b9ab8c"),
    diverging="CET-D1",
)
DARK = Colours(
    page="#14171d",
    card="#1e222b",
    ink="#e6e9ef",
    muted="#9fa9ba",
    line="#3a4150",
    grid="#2a2f3a",
    accent="#6ba3ff",
    accent_soft="#26344f",
    on_accent="#0e1626",
    selected="#e6e9ef",
    selected_soft="#303643",
    forward="#6ba3ff",
    forward_soft="#26344f",
    gradient="#ff9a4d",
    gradient_soft="#3a2d25",
    dropped="#525a69",
    U="#45cbdb",
    W="#c197ee",
    V="#f58bc2",
    matters="#e3c341",
    held_out="#e6e9ef",
    right="#43c794",
    right_soft="#1d3a32",
    wrong="#ff8078",
    wrong_soft="#412627",
    series=("#7f8fe8", "#9fd8f5", "#c99a76", "#bcc95e", "#8b95a6", "#ecc6d2", "#f2f2f2", "#a39571"),
    diverging="CET-D4",  # through a dark middle, so that zero does not glare
)
