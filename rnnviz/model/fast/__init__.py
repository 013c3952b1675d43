"""The same maths, tuned for training. Read the plain form first: tests hold the two equal."""
