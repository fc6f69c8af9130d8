"""Why a grid is not read, though another in its file may be."""

from cfingest.batch import SettingError


class NoTableError(SettingError):
    """It is no price table."""


class IncompleteTableError(NoTableError):
    """It lacks only its period, or a column that a setting names. So it may be the one that was meant."""
