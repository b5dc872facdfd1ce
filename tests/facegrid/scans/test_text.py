import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facegrid.errors import ScanError
from facegrid.scans.text import as_text, parse_numbers


def parsed(text, dtype=np.float64):
    return parse_numbers(as_text(text.encode()), dtype)


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.from_regex(r"[-+]?([0-9]{1,30}\.?[0-9]{0,30}|\.[0-9]{1,30})([eE][-+]?0?[0-9]{1,2})?", fullmatch=True))
def test_any_spelling_agrees_with_python(word):
    np.testing.assert_allclose(parsed(word), [float(word)], rtol=1e-15)


@pytest.mark.parametrize("form", ["%.6f", "%.9g", "%e"])
def test_up_to_fifteen_digits_are_exact(form):
    words = [form % value for value in np.random.default_rng(0).normal(0, 500, 5000)]
    assert parsed(" ".join(words)).tolist() == [float(word) for word in words]


def test_what_has_no_value_is_no_usable_number():
    assert np.isnan(parsed("nan -NaN -nan(ind) inf +Infinity 1.#QNAN -1.#IND00")).all()
    assert (parsed(f"1e999 1e{'9' * 40} {'9' * 400}") > 1e299).all()


@pytest.mark.parametrize("word", ["-", ".", "e5", "1e", "1e+", "1.2.3", "1-2", "1,5", "--1", "na", "0x10", "1\b5", "é"])
def test_what_is_no_number_is_quoted(word):
    with pytest.raises(ScanError) as refusal:
        parsed(f"1 {word}")
    assert repr(word) in str(refusal.value)


def test_indices_are_whole_and_fit():
    assert parsed("\n-1\t3.0 2147483647\r\n", np.int32).tolist() == [-1, 3, 2**31 - 1]
    assert parsed(" ", np.int32).tolist() == []
    for word in ("1.5", "2147483648", "nan"):
        with pytest.raises(ScanError, match="an index"):
            parsed(word, np.int32)
