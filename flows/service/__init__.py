"""Running the job on Prefect: the flows, their schedules, and the processes of `costcast serve`."""
