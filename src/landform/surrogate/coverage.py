"""What evenly spread runs rule out, without any model."""

RULE_OF_THREE = 3  # What n runs never met has a chance below 3 / n (Hanley and Lippman-Hand 1983).


def missed_volume(uniform_runs: int) -> float:
    """The largest region that n uniform runs all miss with a chance of 5%: 1 − 0.05^(1/n)."""
    return 1 - 0.05 ** (1 / uniform_runs) if uniform_runs else 1.0
