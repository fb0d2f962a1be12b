import signal


def heed_ctrl_c():
    """A `preexec_fn`. Tests started in the background ignore SIGINT, and their children would inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
