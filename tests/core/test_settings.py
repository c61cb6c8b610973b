import pytest

from botplan.core.errors import BotplanError
from botplan.core.files import read_text, replacing
from botplan.core.home import Home
from botplan.core.settings import read_settings

TEXT = 'Model = "smollm2-360m"\n\ninstructions = "Réponds en français, très brièvement."\nthreads = 3\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_settings_read_the_same_however_they_were_saved(home, encoding, newline):
    (home / "botplan.toml").write_text(TEXT, encoding=encoding, newline=newline)
    settings = Home.locate().settings
    assert (settings.model, settings.threads) == ("smollm2-360m", 3)
    assert settings.instructions == "Réponds en français, très brièvement."


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("modle = 'x'", "Did you mean 'model'"),
        ("threads = 'many'", "threads must be a whole number"),
        ("context_size = 3", "at least 512"),
        ("temperature = nan", "a number from 0 to 2"),
        ("planning = 'fast'", '"stepwise" or "direct"'),
        ("model = ", "not valid TOML"),
        ("version = 2\nnovelty = 1", "newer botplan"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("#" * 200_000, "larger than the limit"),
    ],
    ids=range(9),
)
def test_a_bad_setting_names_its_cause(home, text, message):
    (home / "botplan.toml").write_text(text)
    with pytest.raises(BotplanError, match=message):
        _ = Home.locate().settings


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    path = tmp_path / "kept" / "file.txt"
    path.parent.mkdir()
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, read_text(file)) for file in path.parent.iterdir()] == [("file.txt", "old")]


def test_tables_and_switches_are_read_in_any_spelling(tmp_path):
    path = tmp_path / "botplan.toml"
    path.write_text(
        'Offline = true\n[[OpenAPI]]\nSpec = "a.yaml"\noperations = "pets"\n[remote]\nurl = "http://x"'
    )
    settings = read_settings(path)
    assert (settings.offline, settings.openapi[0].operations, settings.remote[0].url) == (
        True,
        ("pets",),
        "http://x",
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('offline = "yes"', "true or false"),
        ('openapi = "a.yaml"', r"Start it with a line \[\[openapi"),
        ('[[openapi]]\nbase_url = "x"', "needs a setting 'spec'"),
        ('[[remote]]\nurl = "x"\nkey_envs = "K"', "Did you mean 'key_env'"),
    ],
)
def test_a_faulty_table_or_switch_is_named(tmp_path, text, message):
    (tmp_path / "botplan.toml").write_text(text)
    with pytest.raises(BotplanError, match=message):
        read_settings(tmp_path / "botplan.toml")
