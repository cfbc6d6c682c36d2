"""Settings for every test. Fixtures live in the conftest.py of the folder that uses them."""

import os

# Set on import, so that it holds during collection and in every kernel that a test starts.
os.environ["METACOURSE_OFFLINE"] = "1"
