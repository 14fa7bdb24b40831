"""Student encoders, heads and losses, as plain torch modules."""
