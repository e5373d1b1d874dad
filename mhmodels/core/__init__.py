"""What every package uses: settings, errors, progress, weeks and atomic files."""

from mhmodels.core.messages import Refusal, counted

__all__ = ["Refusal", "counted"]
