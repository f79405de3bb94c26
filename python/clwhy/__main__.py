"""`python -m clwhy` is the clwhy command, wherever pip put it."""

import sys

from ._tool import Error, become, find_tool

if __name__ == "__main__":
    try:
        become([find_tool(), *sys.argv[1:]])
    except Error as error:
        print(f"clwhy: {error}", file=sys.stderr)
        sys.exit(2)
