"""Checks the optimizer's output against the comments in a Java test; docs/optimizer.md describes them.

Usage: check_passes.py IJEN CLASSES SOURCE...
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

COMMENT = re.compile(r"\s*// (?:without (\S+) )?(expect|never)( in loops)?: (.*)")
METHOD = re.compile(r"\b(test\w+)\(")


@dataclass(frozen=True)
class Expectation:
    place: str
    method: str
    disabled_pass: str
    must_match: bool
    in_loops: bool
    pattern: str


def read_expectations(source: Path) -> list[Expectation]:
    """A comment speaks of the next method whose name starts with `test`."""
    expectations: list[Expectation] = []
    waiting: list[tuple[int, re.Match[str]]] = []
    for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1):
        if comment := COMMENT.fullmatch(line):
            waiting.append((number, comment))
        elif method := METHOD.search(line):
            expectations += [
                Expectation(f"{source}:{at}", method[1], c[1] or "", c[2] == "expect", bool(c[3]), c[4])
                for at, c in waiting
            ]
            waiting = []
    return expectations


@cache
def last_listings(ijen: str, classes: str, program: str, disabled_pass: str) -> dict[str, str]:
    """The decisions and the graph of each test method's last compilation for its entry."""
    command = [ijen, "-Xbatch", "-Xoptimizer-threshold:300", "-Xoptimize-only:.test", "-Xprint-ir:.test"]
    command += [f"-Xdisable-pass:{disabled_pass}"] if disabled_pass else []
    command += ["-cp", classes, program]
    run = subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)
    if run.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{run.stderr[-4000:]}")
    listings = re.findall(r"^method \S+\.(test\w+) @-1\n(.*?)(?=^method |\Z)", run.stderr, re.MULTILINE | re.DOTALL)
    return dict(listings)


def matches(expectation: Expectation, listing: str) -> bool:
    in_loop = False
    for line in listing.splitlines():
        if block := re.match(r"b\d+ depth (\d+)", line):
            in_loop = block[1] != "0"
        elif (in_loop or not expectation.in_loops) and re.search(expectation.pattern, line.partition("  ; ")[0]):
            return True
    return False


def main() -> int:
    ijen, classes, *sources = sys.argv[1:]
    failures = 0
    for source in map(Path, sources):
        expectations = read_expectations(source)
        if not expectations:
            sys.exit(f"{source} expects nothing")
        for expectation in expectations:
            listing = last_listings(ijen, classes, source.stem, expectation.disabled_pass).get(expectation.method)
            if listing is None or matches(expectation, listing) != expectation.must_match:
                failures += 1
                print(f"{expectation.place}: does not hold for {expectation.method}:\n{listing or 'never optimized'}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
