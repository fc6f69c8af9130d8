-- What a `[[publish]]` target needs from the snapshot, beside the public views themselves.

-- name: public_columns
SELECT view_name AS view, views.comment AS view_comment, column_name AS name, columns.comment
FROM duckdb_views() AS views JOIN duckdb_columns() AS columns ON table_oid = view_oid
WHERE views.database_name = current_database() AND views.schema_name = 'main' AND NOT views.internal
ORDER BY view_name, column_index;

-- name: series_titles
SELECT series, title FROM series;

-- name: monthly_prices
SELECT series_ AS series, month_ AS month, value_ AS value, status_ AS status FROM data.monthly_prices;

-- name: price_versions
SELECT series_ AS series, month_ AS month, precedence_ AS precedence, value_ AS value, status_ AS status,
    known_from_ AS known_from, known_until_ AS known_until
FROM data.price_versions();
