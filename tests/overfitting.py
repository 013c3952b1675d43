"""A text and settings that overfit within a second."""

from rnnviz.locator import resource

EASILY_LEARNT = resource("corpora", "stories.txt").read_text(encoding="utf-8")[:6000]
UNRESTRAINED = {"hidden": 32, "batch": 8, "window": 16, "dropout": 0, "weight_decay": 0, "lr": 0.01}
