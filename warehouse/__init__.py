"""All SQL: the schema and its migrations, writes, as-of reads and the published snapshot."""
