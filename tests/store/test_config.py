import tomllib

import pytest

from moodloop.store.config import load_config, set_setting


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mood_tag = true\nkeep_excerpt = false\n", "line 2: unknown key keep_excerpt; did you mean keep_excerpts?"),
        ('[model]\nname = "a"\n\n[light_model]\nbackend = "gpt"\n', "line 5: light_model.backend = 'gpt'"),
        ("[proposals]\n# said_sessions = 1\nsaid_sessions = 0\n", "line 3: proposals.said_sessions = 0"),
        ("mood_tag = true\n[modle]\n", "line 2: unknown key modle; did you mean model?"),
        ("mood_tag = true\nanalytics = yes\n", "line 2"),
        ('footer = "quiet"\n', "line 1: footer = 'quiet': Input should be 'full' or 'warnings'"),
        ("v = 2\n", "line 1"),
        ("retention_days = true\n", "line 1: retention_days = True: Input should be a number"),
        ("retention_days = 99999999\n", "line 1: retention_days"),
        ("[model]\ntimeout_seconds = inf\n", "line 2: model.timeout_seconds"),
        ('[model]\ncommand = "llm -m x"\n', "write a list of words"),
        ('model = "codex"\n', "this is a section"),
        (
            "[model]\nkeep_excerpts = false\n",
            "line 2: model.keep_excerpts is in the wrong place; it belongs at the top",
        ),
        ('backend = "codex"\n', "it belongs under [model]"),
    ],
)
def test_a_bad_setting_is_named_with_its_line(box, text, message):
    box.configure(text)
    assert message in box.run("config", expect=1).stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(box, home, encoding):
    box.configure("")
    home.config.write_bytes("retention_days = 9 \r\n\r\n[proposals]\r\n\tsaid_sessions = 4\r\n".encode(encoding))
    settings = box.json("config")
    assert (settings["retention_days"], settings["proposals"]["said_sessions"]) == (9, 4)


def test_what_config_prints_is_a_valid_config_with_the_same_meaning(box):
    box.configure('[model]\nbackend = "command"\ncommand = ["llm", "é \\"x\\""]\n')
    before, printed = box.json("config"), box.run("config").stdout
    assert tomllib.loads(printed)["model"]["command"] == ["llm", 'é "x"']
    box.configure(printed)
    assert box.json("config") == before


def test_changing_a_setting_keeps_comments_and_other_tables(box, home):
    box.configure("# mine\n[proposals]\nmax_pending = 3  # few\n")
    set_setting(home, "analytics", True)
    set_setting(home, "model.backend", "pi")
    config = load_config(home)
    assert (config.analytics, config.model.backend, config.proposals.max_pending) == (True, "pi", 3)
    assert "# mine" in home.config.read_text()
    assert "# few" in home.config.read_text()
