import json
import os
from unittest.mock import patch
from urllib.parse import quote, quote_plus

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfingest import secrets
from cfingest.batch import SourceError
from cfingest.secrets import excerpt, expand, redact


@pytest.fixture(autouse=True)
def forget_secrets(monkeypatch):
    monkeypatch.setattr(secrets, "_values", {})


def test_variable_is_expanded_and_then_redacted(monkeypatch):
    monkeypatch.setenv("HOOK", "s3cret-token")
    assert expand("https://x/${HOOK}?a=$1") == "https://x/s3cret-token?a=$1"
    assert redact("key:s3cret-token is wrong") == "key:*** is wrong"


def test_missing_variable_is_named(monkeypatch):
    monkeypatch.delenv("NO_SUCH_KEY", raising=False)
    with pytest.raises(SourceError, match="NO_SUCH_KEY is not set"):
        expand("${NO_SUCH_KEY}")


@given(st.text('abXY09 +/=&%?"\\é钥', min_size=4, max_size=12))
def test_every_spelling_of_a_secret_is_removed(middle):
    with patch.dict(os.environ, KEY=f"k{middle}z"), patch.object(secrets, "_values", {}):
        secret = expand("${KEY}")
        in_query = httpx.URL("http://x/", params={"k": secret}).query.decode()[2:]
        for spelling in (secret, quote(secret), quote_plus(secret), json.dumps(secret)[1:-1], in_query):
            assert redact(f"<{spelling}>") == "<***>"


def test_short_value_is_removed_only_where_it_stands_alone(monkeypatch):
    monkeypatch.setenv("PIN", "20")
    expand("${PIN}")
    assert redact("pin=20 in 2026") == "pin=*** in 2026"


def test_redaction_can_keep_to_the_variables_of_some_settings(monkeypatch):
    monkeypatch.setenv("PORT", "2525")
    monkeypatch.setenv("KEY", "abcdefgh")
    expand("${PORT}${KEY}")
    assert redact("abcdefgh,2525", 'api_key = "${KEY}"') == "***,2525"


def test_excerpt_leaves_no_half_of_a_key(monkeypatch):
    monkeypatch.setenv("KEY", "qqqqqqqqzzzzzzzz")
    assert "q" not in excerpt("." * 292 + expand("${KEY}"))
