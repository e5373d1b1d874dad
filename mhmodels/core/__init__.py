"""What every package uses: settings, errors, progress, weeks and atomic files."""
