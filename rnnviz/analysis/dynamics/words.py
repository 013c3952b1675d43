"""What the window and the command both say about fixed points."""

from rnnviz.analysis.dynamics.points import Kind
from rnnviz.i18n import tr


def kind_name(kind: Kind) -> str:
    names = {
        "stable": tr("stable point"),
        "neutral": tr("neutral point"),
        "saddle": tr("saddle"),
        "source": tr("repelling point"),
        "slow": tr("slow point"),
    }
    return names[kind]


def held_input(token: str | None) -> str:
    if token is None:
        return tr("The input is held at 0.")
    return tr("The input is held at “{token}”.", token=token)
