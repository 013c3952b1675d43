"""The size of the default model's web page, and how long it takes to answer a key.

    python -m benchmarks.page

It needs chromium and chromedriver. A key's time runs from its event until the page is laid out
and every row's pixels are drawn.
"""

import tempfile
from pathlib import Path

import numpy as np

import rnnviz
from tests.browser import start_browser

SENTENCE = "The little girl went down to the river, and there she saw the old man. "
KEY = """
const box = document.getElementById("prefix");
box.value = arguments[0];
const start = performance.now();
box.dispatchEvent(new Event("input"));
document.body.getBoundingClientRect();
for (const row of document.querySelectorAll("canvas")) {
  row.getContext("2d").getImageData(0, 0, 1, 1);
}
const taken = performance.now() - start;
requestAnimationFrame(() => arguments[1](taken));
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, start_browser() as browser:
        for moments in (True, False):
            path = Path(folder, f"{moments}.html")
            rnnviz.train("stories", steps=300, moments=moments, progress=False).export(path)
            print(f"{'With' if moments else 'Without'} moments: {path.stat().st_size / 1e6:.2f} MB")
        browser.get(path.as_uri())
        for sentences in (0, 10):
            texts = [SENTENCE * sentences + SENTENCE[:end] for end in range(len(SENTENCE))]
            times = [browser.execute_async_script(KEY, text) for text in texts][1:]
            median, slow = np.percentile(times, (50, 95))
            print(
                f"A key after {sentences} sentences: median {median:.1f} ms, "
                f"95th percentile {slow:.1f} ms"
            )


if __name__ == "__main__":
    main()
