"""The `plan` command: estimate the time and disk space of a run on this machine."""
