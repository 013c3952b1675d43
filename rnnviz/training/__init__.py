"""Settings, batches, optimizers, the trainer and its history."""
