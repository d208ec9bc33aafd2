from zepo.progress import show_progress, track


def test_time_left_is_not_guessed_from_the_first_reply(monkeypatch, capsys):
    monkeypatch.setattr("zepo.progress._SECONDS_BETWEEN_LOG_LINES", 0)
    with show_progress(), track("model", 80) as advance:
        advance(1)
        advance(39)
    assert capsys.readouterr().err.splitlines() == ["  model: 1/80", "  model: 40/80, 0:00:00 left"]
