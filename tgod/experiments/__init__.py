"""Few-label experiments on a fully scored corpus."""
