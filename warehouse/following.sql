-- Materials and their suppliers, prices that follow an index, and families.

-- name: descriptions
SELECT series, code, specification, category, supplier FROM catalog
JOIN (SELECT feed_id, code, specification, category, supplier FROM feeds) USING (feed_id);

-- name: add_materials
-- A material is described by the supplier with the longest record, and takes those with that one's terms.
-- Purchases that name no supplier keep the material's plain name, as another source's series may.
-- Each unit comes with its currency and quantity in one spelling, so that `t` and `£/tonne` are alike.
CREATE OR REPLACE TEMP TABLE purchases AS
WITH spellings AS (
    SELECT unnest($units::VARCHAR[]) AS unit, nullif(unnest($currencies::VARCHAR[]), '') AS currency,
        unnest($quantities::VARCHAR[]) AS per
), named AS (
    SELECT catalog.* EXCLUDE (material), feeds.material AS label, feeds.supplier
    FROM catalog JOIN feeds USING (feed_id) WHERE feeds.material IS NOT NULL AND catalog.role = 'price' AND cumulative IS NULL
        AND feed_id NOT IN (SELECT feed_id FROM latest_observations WHERE value <= 0)  -- such as a discount
), suppliers AS (
    FROM named
    UNION ALL
    SELECT * EXCLUDE (material), series, NULL FROM catalog
    WHERE (series, source) IN (SELECT (label, source) FROM named) AND series NOT IN (SELECT series FROM named)
), ranked AS (
    SELECT *, if(label IN (SELECT series FROM catalog), label || ' | all suppliers', label) AS material,
        first({'series': series, 'step': step, 'currency': currency, 'per': per, 'tax_basis': tax_basis}) OVER (
            PARTITION BY label ORDER BY date_diff('month', first_period, last_period) - step * missing_count DESC, series
        ) AS chief
    FROM suppliers LEFT JOIN spellings USING (unit)
)
FROM ranked
WHERE step = chief.step AND coalesce(currency = chief.currency, true) AND coalesce(per = chief.per, true)
    AND coalesce(tax_basis = chief.tax_basis, true);

UPDATE catalog SET material = purchases.material FROM purchases WHERE catalog.series = purchases.series;

INSERT INTO catalog BY NAME
SELECT material AS series, nullif(replace(title, ' | ' || coalesce(supplier, '|'), ''), label) AS title, role, unit,
    tax_basis, step, source, feed_id, lag_days, min(first_period) OVER whole AS first_period,
    max(last_period) OVER whole AS last_period, 0 AS missing_count
FROM purchases WINDOW whole AS (PARTITION BY material) QUALIFY series = chief.series;

-- name: describe_series
UPDATE catalog SET title = coalesce($title, title), unit = coalesce($unit, unit) WHERE series = $series;

-- name: release_times
SELECT series, period, available_at FROM known_at('infinity')
WHERE status IN ('final', 'provisional') AND series IN (SELECT unnest($names::VARCHAR[])) ORDER BY series, period;

-- name: add_earlier_carries
-- A gap that is first seen in an old history also gets the values that it had before its closing quote.
INSERT INTO derived
SELECT $run_id, 'carry', series, period, value, status, method, rests_on
FROM given ANTI JOIN (FROM derived WHERE kind = 'carry') USING (series, period);

-- name: clear_relations
DELETE FROM relations;

-- name: add_relations
INSERT INTO relations BY NAME FROM given;

-- name: family_names
SELECT series, family FROM relations WHERE family IS NOT NULL;

-- name: tied_series
SELECT series FROM relations WHERE follows IS NOT NULL;

-- name: copy_suppliers
CREATE TABLE snapshot.data.suppliers AS
SELECT material, supplier, series, 100 * (supplier_factor - 1) AS offset_pct, count(*) AS period_count,
    max(period) AS last_period, arg_max(value, period) AS last_price
FROM catalog JOIN relations USING (series)
JOIN (SELECT feed_id, supplier FROM feeds) USING (feed_id)
JOIN snapshot.data.history USING (series)
WHERE supplier_factor IS NOT NULL AND status IN ('final', 'provisional')
GROUP BY ALL ORDER BY material, offset_pct, series;

-- name: create_supplier_view
CREATE VIEW suppliers AS
SELECT * FROM data.suppliers;
COMMENT ON VIEW suppliers IS 'How each supplier''s prices stand to their material''s.';
COMMENT ON COLUMN suppliers.material IS 'The series of the material, free of the mix of suppliers.';
COMMENT ON COLUMN suppliers.supplier IS 'The supplier, as the table names it.';
COMMENT ON COLUMN suppliers.series IS 'The series of this supplier''s prices.';
COMMENT ON COLUMN suppliers.offset_pct IS 'Its price above the material''s at the same time, in percent. A material''s offsets average 0.';
COMMENT ON COLUMN suppliers.period_count IS 'The periods in which it has a price.';
COMMENT ON COLUMN suppliers.last_period IS 'The last of them.';
COMMENT ON COLUMN suppliers.last_price IS 'Its price then.';

-- name: published_relations
SELECT series, follows, is_automatic, family, leader FROM data.relations WHERE series = coalesce($only, series);

-- name: published_suppliers
SELECT material AS series, coalesce(supplier, 'not named') AS supplier, offset_pct, period_count, last_period, last_price
FROM suppliers WHERE material = coalesce($only, material);

-- name: tie_figures
SELECT series, term, value FROM model_details WHERE kind = 'tie' AND series = coalesce($only, series);
