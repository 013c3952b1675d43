"""Why the gradient vanishes."""
