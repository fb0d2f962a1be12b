"""Starts the hook under `python -I -S`, which skips site-packages and everything that it loads at start-up."""

import os
import sys

if __name__ == "__main__":
    sys.path.append(os.path.dirname(os.path.dirname(__file__)))
    from moodloop_hook import main

    main()
