"""The one error that is shown to a user as a message rather than a traceback."""


class UserError(Exception):
    """Something that the user can put right. The message says what, and how."""
