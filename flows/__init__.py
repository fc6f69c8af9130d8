"""A project's settings, the steps of its job as plain functions, and thin Prefect flows around them."""
