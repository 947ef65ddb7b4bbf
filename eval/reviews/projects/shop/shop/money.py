def format_cents(cents: int) -> str:
    sign = "-" if cents < 0 else ""
    whole, part = divmod(abs(cents), 100)
    return f"{sign}{whole}.{part:02d}"


def to_float(cents: int) -> float:
    """Deprecated: floats lose cents."""
    return cents / 100
