"""What each command does. Files are checked before any long work, so that bad input fails at once."""
