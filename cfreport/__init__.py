"""The report, the workbooks and the explain pages, drawn from a snapshot alone."""
