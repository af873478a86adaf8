"""Run many games concurrently, and rate the players."""
