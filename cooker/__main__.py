"""`python -m cooker`."""

from cooker.cli.main import main

if __name__ == "__main__":
    main()
