import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pomoscope.errors import PomoscopeError
from pomoscope.pipeline.photos import in_order


def test_order_is_kept_and_few_are_held():
    begun = []

    def work(number):
        begun.append(number)
        time.sleep(0.002 * (number % 3))
        return number

    with ThreadPoolExecutor(4) as threads:
        for expected, number in enumerate(in_order(work, range(40), threads, 5)):
            assert number == expected
            assert len(begun) <= number + 5
    assert len(begun) == 40


def test_what_came_before_a_damaged_input_is_handed_on():
    def items():
        yield from range(3)
        raise PomoscopeError("cut off")

    seen = []
    with ThreadPoolExecutor(2) as threads, pytest.raises(PomoscopeError):
        seen.extend(in_order(str, items(), threads, 10))
    assert seen == ["0", "1", "2"]
