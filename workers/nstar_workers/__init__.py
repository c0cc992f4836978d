"""What runs jobs: Celery workers, or a local pool when there is no broker."""
