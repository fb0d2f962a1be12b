"""How the backtest, the verdicts and the report write a rate."""


def per_hundred(part: float, whole: float) -> str:
    """A rate with no more digits than mean something, and never "0" for one that is not."""
    rate = 100 * part / whole if whole else 0
    return f"{rate:.0f}" if rate >= 9.95 or not rate else f"{rate:.1f}" if rate >= 0.1 else f"{rate:.1g}"
