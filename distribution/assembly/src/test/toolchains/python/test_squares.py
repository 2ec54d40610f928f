import pathlib
import sys

from squares import squares


def test_a_pool_squares_numbers_in_the_virtual_environment():
    assert sys.prefix != sys.base_prefix
    pathlib.Path("result").write_text(f"{squares([1, 2, 3])}\n")
