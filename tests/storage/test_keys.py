import pytest

from storage.keys import digest, digest_list


@pytest.mark.parametrize("items", [[], [("a", "İ")], [("a", ""), {"b": 1, "a": 2}, 3]])
def test_a_list_has_one_digest_whether_or_not_it_is_held(items):
    assert digest_list(iter(items)) == digest(items)
