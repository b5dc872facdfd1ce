import numpy as np
import pytest

from facegrid.databases.text_columns import TextColumns

TEXTS = {1: ["b", "", "Zoë", "ab", "a"], 2: ["İnan", "ÿ", "", "\udcff", "李"], 4: ["𝔸", "\uffff", "a", "", "Ā"]}


@pytest.mark.parametrize(("size", "texts"), TEXTS.items())
def test_text_comes_back_as_it_was_and_sorts_as_python_does(size, texts):
    columns = TextColumns({"name": texts})
    assert columns.packed["name"].itemsize == size
    assert TextColumns(columns.packed)["name"].tolist() == texts
    assert columns.select(columns.order("name"))["name"].tolist() == sorted(texts)


def test_rows_are_sorted_by_each_column_in_turn():
    first, second = np.random.default_rng(0).integers(0, 30, (2, 2500)).astype(str)
    columns = TextColumns({"first": first, "second": second})
    rows = columns.cells(columns.order("first", "second"), "first", "second")
    assert list(rows) == sorted(zip(first, second, strict=True))


@pytest.mark.parametrize("texts", TEXTS.values())
def test_a_long_column_gives_its_pages_and_its_different_texts(texts):
    columns = TextColumns({"name": texts * 500})
    assert np.concatenate(list(columns.pages("name"))).tolist() == texts * 500
    assert columns.distinct("name").tolist() == sorted(texts)


def test_a_column_may_have_no_rows():
    assert TextColumns({"name": ["a"]}).select(np.array([], int))["name"].tolist() == []
