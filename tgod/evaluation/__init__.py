"""Agreement between the engine and human raters."""
