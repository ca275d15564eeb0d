"""Start the app: python app.py [FOLDER] [--port N] [--no-browser]"""

import sys

from texture_app.cli import main

if __name__ == "__main__":
    sys.exit(main(["ui", *sys.argv[1:]]))
