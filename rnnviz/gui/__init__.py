"""The window: the only part of rnnviz that imports Qt."""

import os

os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"  # or pyqtgraph may pick another installed binding
