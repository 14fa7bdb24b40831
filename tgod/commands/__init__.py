"""What each command does. Files are checked before torch is imported, so that bad input fails at once."""
