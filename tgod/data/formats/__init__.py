"""File formats for tables. Only `tgod.data.table` uses these."""
