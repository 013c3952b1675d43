"""One web page in which a model runs. Its scripts and its style are in resources/page."""
