import sys

from texture_app.cli import main

sys.exit(main())
