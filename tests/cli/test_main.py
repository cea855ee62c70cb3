def test_an_unknown_command_gets_one_line(cli):
    status, out, err = cli("stir")

    assert (status, out) == (2, "")
    assert err.count("\n") == 1
    assert "stir" in err
