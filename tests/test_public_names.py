import pkgutil
import subprocess
import sys

import pomoscope


def test_importing_loads_nothing_and_no_public_name_needs_torch():
    script = """
import os, sys
before = dict(os.environ)
import pomoscope
assert "numpy" not in sys.modules and dict(os.environ) == before
from pomoscope import *
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_no_package_hides_a_function_of_its_name():
    assert all(callable(getattr(pomoscope, name)) for name in pomoscope.__all__)
    assert not set(pomoscope.__all__) & {module.name for module in pkgutil.iter_modules(pomoscope.__path__)}
