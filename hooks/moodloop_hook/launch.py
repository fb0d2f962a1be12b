"""Starts the hook under `python -I -S`, which skips site-packages and everything that it loads at start-up."""

import sys

if __name__ == "__main__":
    sys.path.append(__file__.rsplit("/", 2)[0])
    from moodloop_hook import main

    main()
