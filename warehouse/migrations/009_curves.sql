-- In place of `value`: one for each month up to `period`. As rows of their own, curves were nine tenths of the table.
ALTER TABLE details ADD COLUMN curve DOUBLE[];
