"""Settings, optimizers, the trainer and its history."""
