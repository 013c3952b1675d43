"""The threads: the worker that trains, its snapshots, and the job queues."""
