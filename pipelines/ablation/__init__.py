"""Ablation studies, which are declared in params.yaml and each write one JSON file."""
