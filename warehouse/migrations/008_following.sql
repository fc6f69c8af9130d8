-- `derived` gains the kinds material (a material's price from its suppliers') and carry (by an index).

ALTER TABLE catalog ADD COLUMN material VARCHAR;  -- of a supplier's series: the series of its material

-- How each series stands to others today. Replaced whenever the data or the settings change.
CREATE TABLE relations (
    series VARCHAR NOT NULL,
    follows VARCHAR,  -- an index or a blend, in words
    roots VARCHAR[],  -- the indexes at the end of that chain
    is_automatic BOOLEAN NOT NULL,
    family VARCHAR,
    leader VARCHAR,  -- the member whose forecast it takes
    supplier_factor DOUBLE,  -- its price as a multiple of its material's
    caution VARCHAR
);
