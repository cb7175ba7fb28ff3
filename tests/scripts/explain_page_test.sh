#!/bin/bash
# The page of -Xexplain, in a browser. Selenium is installed for Debian's own Python.
set -euo pipefail
PYTHONPATH=$SOURCE_DIR/tests/explain /usr/bin/python3 -B -m unittest test_page
