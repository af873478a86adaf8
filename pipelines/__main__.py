"""`python -m pipelines` runs the `alphakit` command."""

from pipelines.cli import main

if __name__ == "__main__":
    main()
