"""The schema of params.yaml, and the paths of a workspace."""
