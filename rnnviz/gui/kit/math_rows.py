"""Spares ziamath some work. Importing this puts its class in the place of ziamath's own."""

from typing import Any
from xml.etree.ElementTree import Element

from ziamath.nodes.mrow import Mrow


class MeasuredOnceRow(Mrow, tag="mrow"):
    """ziamath sets each row twice, first to learn how tall its brackets must be.

    It does so even while it is only measuring an outer row, which leaves the brackets out anyway.
    That doubles the work with each level of nesting.
    """

    def _get_height_nostretch(self, line: list[Element], **kwargs: Any) -> tuple[float, float]:
        if kwargs.get("nostretch"):
            return 0, 0
        return super()._get_height_nostretch(line, **kwargs)
