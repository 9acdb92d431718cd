"""Cross-validation with shared work, cold timed fits, and the processes that run them."""
