-- What `costcast web` reads from a snapshot. $view has been checked to be one of its public views.

-- name: select_view
FROM query_table($view);

-- name: select_series
FROM query_table($view) WHERE list_contains($names::VARCHAR[], series);
