"""Files, to and from a project. Conversion only."""
