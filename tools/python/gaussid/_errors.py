class Error(ValueError):
    """A failure whose message names the file or value, the cause and, where there is one, the way out."""


class OptionError(Error):
    """An option that does not exist, or a value that is invalid whatever the data."""


class ImageError(Error):
    """An image that cannot be read."""


class Notice(UserWarning):
    """What the program would say on standard error, such as that it skipped an image."""
