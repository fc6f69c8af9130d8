-- What a table says of an item besides its name. A source fills these in when it is next read.
ALTER TABLE feeds ADD COLUMN code VARCHAR;
ALTER TABLE feeds ADD COLUMN specification VARCHAR;
ALTER TABLE feeds ADD COLUMN category VARCHAR;
ALTER TABLE feeds ADD COLUMN material VARCHAR;  -- of one supplier's prices: the label without that supplier
ALTER TABLE feeds ADD COLUMN supplier VARCHAR;
