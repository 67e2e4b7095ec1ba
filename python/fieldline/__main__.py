"""`python -m fieldline` is the `fieldline` command."""

from _fieldline_command import main

if __name__ == "__main__":
    main()
