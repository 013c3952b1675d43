"""The same as the `rnnviz` command."""

from rnnviz.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
