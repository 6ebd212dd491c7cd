#!/usr/bin/env python3
"""Django's usual entry point, for an environment that is already set up."""

from diabetesapp.cli import main

if __name__ == "__main__":
    main()
