from pathlib import Path

from tests.released.interface import lines


def test_the_interface_is_the_promised_one():
    """The list may gain names, flags and optional arguments, each on purpose. It may never lose one."""
    assert list(lines()) == Path(__file__).with_name("interface.txt").read_text().splitlines()
