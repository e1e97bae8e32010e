"""``python -m engine`` is the ``wherelab`` command, for a checkout that is not installed."""

from engine.cli import main

raise SystemExit(main())
