import json

import pytest

from rnnviz.locator import user_folder


@pytest.mark.parametrize("layout", [{"filled": "nothing"}, {"filled": [1]}, {"page": {}}])
def test_a_preference_that_names_no_panel_is_ignored(open_lab, layout):
    user_folder("config").mkdir(parents=True, exist_ok=True)
    (user_folder("config") / "preferences.json").write_text(json.dumps({"layout": layout}))
    workspace = open_lab().workspace
    assert workspace.current_name == "network" and workspace.prediction.isVisible()
