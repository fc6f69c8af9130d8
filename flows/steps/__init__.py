"""The steps of the job, as plain functions. Each works out whether it is due."""
