"""`python -m argyll`, for a checkout in which only the requirements are installed."""

from argyll.cli import main

if __name__ == "__main__":
    main(prog_name="argyll")
