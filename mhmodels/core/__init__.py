"""What every package uses: settings, errors, progress, weeks and atomic file writes."""

from mhmodels.core.messages import Refusal, counted

__all__ = ["Refusal", "counted"]
