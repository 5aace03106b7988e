# ruff: noqa: F821  (lit supplies `config`)
"""A whole lit suite. Copy this file into a folder of .mlir tests, and run `lit FOLDER`."""

import os
import sys

import lit.formats

config.name = "proposals"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.abspath("build/lit-proposals")
config.environment.update(os.environ, PATH=os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"])
