import pytest
from hypothesis import given
from hypothesis import strategies as st

from botplan.core.secrets import for_logging, holds_known_secret, is_secret_name, without_secrets

SECRET_NAMES = """PGPASSWORD MYSQL_PWD SSHPASS DB_PASS AWS_SECRET_ACCESS_KEY OPENAI_API_KEY_2 apiKey SECRETKEY
GH_PAT SENTRY_DSN --token X-Api-Key Authorization Cookie AUTH_HEADER passphrase credentials"""
OTHER_NAMES = """PWD OLDPWD PATH SSH_AUTH_SOCK GIT_ASKPASS GIT_AUTHOR_NAME AUTH_DOMAIN KEY_FILE KEYBOARD
TOKENIZERS_PARALLELISM TOKEN_URL PASSWORD_STORE_DIR PROXY_BYPASS COMPAT"""


def test_secrets_are_known_by_their_names():
    assert [name for name in SECRET_NAMES.split() if not is_secret_name(name)] == []
    assert [name for name in OTHER_NAMES.split() if is_secret_name(name)] == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PGPASSWORD", "tiger@lily9"),
        ("DATABASE_URL", "postgres://app:tiger%40lily9@db:5432/shop"),
        ("CACHE", "redis://:tiger@lily9@cache"),
        ("CONNECTION", "Server=db;Password=tiger@lily9;Port=1"),
        ("FEED", "https://example.org/feed?page=2&api_key=tiger@lily9"),
    ],
)
def test_a_variables_secret_is_blanked_wherever_it_turns_up(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert without_secrets({"a": ["is tiger@lily9", "tiger%40lily9"]}) == {"a": ["is [secret]", "[secret]"]}
    assert holds_known_secret("what is Tiger%40Lily9?")


def test_any_addresss_password_is_blanked():
    assert without_secrets("try amqp://me:pw@host/x") == "try amqp://me:[secret]@host/x"


@pytest.mark.parametrize(
    "text",
    [
        "ssh://git@host:22/x",
        "http://host:80,ann@example.org",
        "http://host:80?to=ann@example.org",
        '{"a":"http://host:80","b":"ann@example.org"}',
        "http://host,12:30,ann@example.org",
        "/items?page_token=abcdefgh1234",
        "postgres is running",
    ],
)
def test_what_the_model_needs_stays(monkeypatch, text):
    monkeypatch.setenv("DATABASE_URL", "postgres://postgres:postgres@db")
    assert without_secrets(text) == text


@pytest.mark.parametrize(
    "typed",
    [
        "Connect to postgres://app:{}@db",
        "Run it with PGPASSWORD={}",
        "password: {}",
        '{{"apiKey": "{}"}}',
        "curl -H 'Authorization: Bearer {}'",
    ],
)
def test_a_log_also_loses_what_the_text_marks_as_a_secret(typed):
    logged = for_logging({"messages": [typed.format("tigerlily9")], "output": "Using tigerlily9."})
    assert logged == {"messages": [typed.format("[secret]")], "output": "Using [secret]."}


@given(
    st.lists(st.sampled_from(["://", ":", "@", "/", "=", " ", '"', "key", "a" * 8, "%ff", "\udcff", "\\1"]))
)
def test_any_text_is_taken_and_blanking_twice_changes_nothing(parts):
    once = without_secrets(for_logging("".join(parts)))
    assert without_secrets(once) == once


def test_a_short_secret_is_found_as_a_whole_word(monkeypatch):
    variables = {"DB_PASSWORD": "tiger", "DB_URL": "mysql://a:p%40ss@db", "MAX_TOKENS": "4096", "KEY": "none"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert all(map(holds_known_secret, ["is Tiger safe?", "https://a.example/?q=my%20tiger", "p@ss"]))
    assert not any(map(holds_known_secret, ["tigers", "4096 tokens", "none of it"]))
