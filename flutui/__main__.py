"""`python -m flutui`."""

import sys

from flutui.main import main

sys.exit(main())
