"""The job. `refresh.py` is all of it as a Prefect flow, and `steps/` has one module for each of its tasks."""
