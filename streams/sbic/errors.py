"""The errors that users can mend."""


class BadInput(ValueError):
    """Input or options that cannot be used. The message gives the value, rule and remedy."""


class DamagedStore(BadInput):
    """The only copy of a service's state is corrupt."""


class Unavailable(RuntimeError):
    """Something that sbic depends on, such as a broker or a port, cannot be had."""
