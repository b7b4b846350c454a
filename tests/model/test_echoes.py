import json
from urllib.parse import quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from argyll.model.definitions.echoes import Echoes, texts_in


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
