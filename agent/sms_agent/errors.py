"""The root of the errors that are a user's to fix."""


class SmsFilterError(Exception):
    """Its message says what was wrong, where, and what to do; the programs print it with no traceback."""
