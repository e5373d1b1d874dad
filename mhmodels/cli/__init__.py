"""Arguments and printing. Commands import their step when they run, so that `--help` stays quick."""
