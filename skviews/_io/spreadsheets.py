"""Text in CSV files that people open in a spreadsheet."""

_FORMULA_STARTS = ("=", "+", "-", "@")


def as_plain_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula.

    Use it for names only: it would turn a negative number into text.
    """
    is_formula = text.lstrip().startswith(_FORMULA_STARTS)
    return f"'{text}" if is_formula or text.startswith(("\t", "\r")) else text
