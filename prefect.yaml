# The same two flows as `costcast serve`, for a Prefect server and worker of your own:
#
#   export COSTCAST_PROJECT=/absolute/path/of/the/project
#   prefect work-pool create costcast --type process
#   prefect --no-prompt deploy --all
#   prefect worker start --pool costcast
#
# The worker's environment needs Costcast installed. Schedules are set here, not in costcast.toml.
name: costcast
pull: []

deployments:
  - name: refresh
    entrypoint: flows.refresh.refresh
    parameters:
      project: "{{ $COSTCAST_PROJECT }}"
    schedules:
      - cron: "0 7 * * *"
        timezone: UTC
    work_pool:
      name: costcast

  - name: retrain
    entrypoint: flows.retrain.retrain
    parameters:
      project: "{{ $COSTCAST_PROJECT }}"
    schedules:
      - cron: "0 3 2 * *"
        timezone: UTC
    work_pool:
      name: costcast
