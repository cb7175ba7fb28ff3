"""What the tests of -Xexplain share. They run in an empty directory."""

import json
import os
import subprocess
from pathlib import Path

IJEN = os.environ["IJEN"]
SOURCE_DIR = Path(os.environ["SOURCE_DIR"])
PROGRAMS = SOURCE_DIR / "tests/explain/programs"
# Markup that would show, and a script that would run, if any of it were taken for more than text.
HOSTILE = '</script><img src=x onerror="document.title=1"><!--'


def ijen(*arguments, status=0, **options):
    done = subprocess.run([IJEN, *map(str, arguments)], capture_output=True, text=True, timeout=200, **options)
    assert done.returncode == status, f"status {done.returncode}: {done.stderr}"
    return done


def javac(folder, *sources):
    ijen("-m", "jdk.compiler/com.sun.tools.javac.Main", "-g", "-encoding", "UTF-8", "-d", folder, *sources)


def explain(name, *arguments, **options):
    """Writes NAME.html and NAME.json. Waiting for the optimizer makes its decisions the same on a busy machine."""
    done = ijen("-Xbatch", f"-Xexplain:{name}.html", f"-Xexplain:{name}.json", *arguments, **options)
    return json.loads(Path(f"{name}.json").read_text(encoding="utf-8")), done.stderr


def line_with(source, text):
    (number,) = [i + 1 for i, line in enumerate(source.read_text(encoding="utf-8").splitlines()) if text in line]
    return number
