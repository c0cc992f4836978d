"""The work on jobs: the queue, the runner, child processes and webhooks."""
