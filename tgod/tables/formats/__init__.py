"""File formats for tables. Only `tgod.tables.table` uses these."""
