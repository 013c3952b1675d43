"""Headless Chromium, for the tests and the benchmark of the exported page."""

import os
import shutil

from selenium import webdriver

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
DRIVER = shutil.which("chromedriver")
FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1440,1100",
)


def start_browser():
    """Both programs are named, so that Selenium never downloads its own."""
    assert BROWSER and DRIVER, "This needs chromium and chromedriver on the PATH."
    options = webdriver.ChromeOptions()
    options.binary_location = BROWSER
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in FLAGS:
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium will not start as root without it
    return webdriver.Chrome(options, webdriver.ChromeService(DRIVER))
