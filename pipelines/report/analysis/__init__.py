"""The interactive page of the `analyze` command."""
