"""Settings for every test. Fixtures live in the conftest.py of the folder that uses them."""

import os
import signal

# Set on import, so that it holds during collection and in every kernel that a test starts.
os.environ["METACOURSE_OFFLINE"] = "1"
# A shell starts background jobs deaf to Ctrl-C, which some tests press.
signal.signal(signal.SIGINT, signal.default_int_handler)
