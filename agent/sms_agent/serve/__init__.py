"""The HTTP check, for a gateway that must accept or reject while the sender waits."""
