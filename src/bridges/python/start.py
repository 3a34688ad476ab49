"""The program that pillarline runs for Python code. It needs only the standard library."""

import sys

from pillarline_bridge.server import serve

if __name__ == "__main__":
    # This folder is no place for users' imports to look.
    del sys.path[0]
    serve()
