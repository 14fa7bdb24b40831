"""Reading and writing tables, and splitting text into words."""
