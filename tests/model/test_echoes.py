import json
from urllib.parse import quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from argyll.model.definitions.echoes import Copies, Echoes, texts_in


@pytest.mark.parametrize(
    ("value", "error", "masked"),
    [
        ("5105", "pin 5105, x5105x", "pin [sensitive], x[sensitive]x"),
        ("510", "pin 510", "pin 510"),
        (510510, "no 510510", "no [sensitive]"),
        ({"card": [{"number": "5105-1051"}], "ok": True}, "card 5105-1051 true", "card [sensitive] true"),
        (["abcdef", "defghi"], "<abcdefghi>", "<[sensitive]>"),
        ('Zoë "Z" Ng', json.dumps('Zoë "Z" Ng'), '"[sensitive]"'),
        ("zoe+1@mail.example", "?to=" + quote_plus("zoe+1@mail.example"), "?to=[sensitive]"),
        ("O'Neil & Co", "<p>O&#x27;Neil &amp; Co</p>", "<p>[sensitive]</p>"),
        ("5105105105105100", "cut at '510510...'", "cut at '[sensitive]...'"),
        ("GB33BUKB20201555555555", "not 'GB33BUKB202015555'", "not '[sensitive]'"),
        ("5105105105105100", "order 5105 failed", "order 5105 failed"),
        ({"5105105105105100": 1}, "no 5105105105105100", "no [sensitive]"),
        ({"alice": 1}, 'alice is not in {"alice":1}', "alice is not in {[sensitive]:1}"),
        (5105105105105123, "got 5.1051051051051e+15.", "got [sensitive]."),
        ("5105105105105123", "got 5105105105105123.0 and 5.105e15", "got [sensitive] and [sensitive]"),
        (51051051051051234567, "got 51051051051051237376", "got [sensitive]"),
        ("5105105105105123", "card 5105 1051 0510 5123 of 2031-02-03", "card [sensitive] of 2031-02-03"),
        (1234567.89, "over 1,234,567.89 or 1.234.567,89", "over [sensitive] or [sensitive]"),
        ("5105 1051 0510 5123", "no 5105105105105123, 5105-1051-0510-5123", "no [sensitive], [sensitive]"),
        (51051051, "order 51051052, 5.2e7", "order 51051052, 5.2e7"),
        ("sens", "[sensitive] sense", "[sensitive] [sensitive]e"),
    ],
)
def test_an_echo_is_masked(value, error, masked):
    assert Echoes(texts_in(value)).masked(error) == masked


@given(st.text('abc /"é', min_size=4), st.text('abc /"é.'), st.text('abc /"é.'))
def test_no_echo_stays_and_masking_twice_changes_nothing(text, before, after):
    echoes = Echoes([text])
    masked = echoes.masked(before + text + after)
    assert text not in masked
    assert echoes.masked(masked) == masked


@pytest.mark.parametrize("others", [0, 1000])
@pytest.mark.parametrize(
    ("text", "value", "is_copy"),
    [
        ("51051051", {"notes": ["card 51051051."]}, True),
        ("51051051", {"51051051": True}, True),
        ("51051051", 51051051, True),
        ("zoe+1@mail.example", "?to=" + quote_plus("zoe+1@mail.example"), True),
        ('Zoë "Z" Ng', json.dumps('Zoë "Z" Ng'), True),
        ("O'Neil & Co", "<p>O&#x27;Neil &amp; Co</p>", True),
        ("5105105", "5105105", False),
        ("5105105105105100", "ends in 05105100", False),
    ],
)
def test_a_copy_is_found_among_few_texts_or_many(text, value, is_copy, others):
    copies = Copies([text, *(f"other-{n:04}" for n in range(others))])
    assert copies.found_in(value) == ({text} if is_copy else set())
