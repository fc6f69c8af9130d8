import json
import os
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch
from urllib.parse import quote, quote_plus, unquote, urlsplit

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfingest import secrets
from cfingest.batch import SourceError
from cfingest.secrets import excerpt, expand, expand_url, redact, remove, secrets_in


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
    assert remove("abcdefgh,2525", secrets_in({"api_key": "${KEY}"})) == "***,2525"


def test_excerpt_leaves_no_half_of_a_key(monkeypatch):
    monkeypatch.setenv("KEY", "qqqqqqqqzzzzzzzz")
    assert "q" not in excerpt("." * 292 + expand("${KEY}"))


@given(st.text("ab4@/#?%:&=+ é${}", min_size=1, max_size=10))
def test_any_password_from_a_variable_leaves_its_url_whole(middle):
    password = f"p{middle}z"
    with (
        patch.dict(os.environ, WHO="me@example.org", PASSWORD=password),
        patch.object(secrets, "_values", {}),
    ):
        url = urlsplit(expand_url("mailtos://${WHO}:${PASSWORD}@mail:25/?to=a@b&pass=${PASSWORD}"))
        assert (unquote(url.username), unquote(url.password), url.port) == ("me@example.org", password, 25)
        assert httpx.QueryParams(url.query)["pass"] == password
        assert redact(url.netloc) == "***:***@mail:25"


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("${PART}", "postgresql://me:p%40ss@db:5432/prices?sslmode=require"),
        ("slack://${PART}/#prices", "T1/B2/c3"),
        ("json://${PART}@hooks/", "me:word"),
        ("https://data/?key=${PART}", "already%2Bencoded"),
    ],
)
def test_variable_that_holds_more_than_a_password_is_taken_as_it_is(monkeypatch, template, value):
    monkeypatch.setenv("PART", value)
    assert expand_url(template) == template.replace("${PART}", value)


def test_password_of_a_whole_url_is_removed_on_its_own(monkeypatch):
    monkeypatch.setenv("URL", "postgresql://me:open%40sesame@db/prices")
    expand_url("${URL}")
    assert redact("password open@sesame is wrong") == "password *** is wrong"


def test_typed_keys_are_told_from_other_settings():
    settings = {
        "url": "https://me:hunter2@data/?api_key=abc%2B123&keyword=cement",
        "each": [{"headers": {"Authorization": "Bearer tok-456"}, "form": {"key": "混凝土混凝土"}}],
    }
    assert set(secrets_in(settings)) == {"hunter2", "abc+123", "tok-456"}


def test_threads_expand_and_redact_at_once(monkeypatch):
    for number in range(100):
        monkeypatch.setenv(f"KEY_{number}", f"secret-{number}-value")
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda number: redact(expand(f"${{KEY_{number}}}")), range(100))) == {"***"}
