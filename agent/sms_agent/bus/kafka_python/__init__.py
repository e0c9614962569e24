"""The adapter for kafka-python: the portable client."""
