"""A feedback loop for coding agents. The public surface is the two programs and their files, not these modules."""

import sys

if sys.platform == "win32":  # here, because the first import of fcntl would end in a traceback
    sys.exit("moodloop is not supported on native Windows. It is in WSL: run it and your agents there.")
