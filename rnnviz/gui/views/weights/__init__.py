"""A matrix beside its gradient."""
