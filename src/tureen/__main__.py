"""`python -m tureen`."""

from tureen.cli.main import main

raise SystemExit(main())
