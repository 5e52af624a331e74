import pytest

from skviews._io.spreadsheets import as_plain_text


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\tx", "\rx"]
)
def test_formulas_become_text(text):
    assert as_plain_text(text) == "'" + text


@pytest.mark.parametrize("text", ["", "bolt", "M4-20", "a=b", "café"])
def test_other_text_is_unchanged(text):
    assert as_plain_text(text) == text
