"""The command's side of -Xexplain: the summary, the files and the JSON's facts."""

import json
import os
import shutil
import signal
import subprocess
import unittest
import zipfile
from pathlib import Path

from running import HOSTILE, IJEN, PROGRAMS, SOURCE_DIR, explain, ijen, javac, line_with

EXAMPLE = SOURCE_DIR / "examples/Exceptions.java"
WITH_SOURCES = (f"-Xexplain-sources:{PROGRAMS}", "-cp", "classes")


def setUpModule():
    javac("classes", *PROGRAMS.glob("*.java"), EXAMPLE)


def notes_of(report, holder, kind):
    return [
        note
        for code in report["code"]
        for note in code["notes"]
        if report["methods"][code["method"]]["class"] == holder and note["kind"] == kind
    ]


def source_of(report, path):
    (file,) = [file for file in report["files"] if file["path"] == path]
    return [line for excerpt in file["excerpts"] for line in excerpt["lines"]]


def field_names(value):
    if isinstance(value, dict):
        return set(value).union(*map(field_names, value.values()))
    return set().union(*map(field_names, value)) if isinstance(value, list) else set()


class Files(unittest.TestCase):
    def test_summary_goes_to_stderr_and_no_file_is_written(self):
        os.mkdir("empty")
        done = ijen("-Xexplain", EXAMPLE, cwd="empty")
        self.assertRegex(done.stdout, r"^\d+\n$")
        line = line_with(EXAMPLE, "throw new")
        self.assertRegex(done.stderr, rf"\d+%  Throwing exceptions \(Exceptions.java:{line}\)\n +\| if \(c < '0'")
        self.assertEqual(os.listdir("empty"), [])

    def test_bad_path_is_refused_before_the_program_starts(self):
        for option, message in [
            ("-Xexplain:missing/report.html", "Cannot write the report 'missing/report.html': No such file"),
            ("-Xexplain:report.txt", "must end with .html or .json"),
        ]:
            done = ijen(option, "-cp", "classes", "Endings", "wait", status=1, input="")
            self.assertEqual((done.stdout, done.stderr.count("\n")), ("", 1))
            self.assertIn(message, done.stderr)

    def test_full_disk_is_reported_and_the_status_stays(self):
        os.symlink("/dev/full", "full.json")
        done = ijen("-Xexplain:full.json", "-cp", "classes", "Endings", "exit", status=7)
        self.assertIn("Cannot write the report 'full.json': No space left", done.stderr)

    def test_every_ending_writes_the_report_over_an_older_one(self):
        for ending, status in [("exit", 7), ("throw", 1), ("fill", 3)]:
            Path("ending.json").write_text(" " * 3_000_000 + "older")
            flags = ("-Xmx128m", "-XX:+ExitOnOutOfMemoryError")
            report, _ = explain("ending", *flags, "-cp", "classes", "Endings", ending, status=status)
            self.assertEqual(report["run"]["program"], "Endings")
        census = report["memory"]["census"]
        self.assertEqual(census["classes"][0]["name"], "Endings$Item")
        self.assertGreater(census["classes"][0]["bytes"], 50 << 20)

    def test_server_writes_on_sigterm_and_keeps_its_secrets(self):
        command = [IJEN, "-Xexplain:server-%p.json", "-Dpassword=hunter2", "-cp", "classes", "Endings", "hunter3"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
            self.assertEqual(server.stdout.readline(), b"serving\n")
            server.terminate()
            self.assertEqual(server.wait(60), 128 + signal.SIGTERM)
        text = Path(f"server-{server.pid}.json").read_text()
        self.assertNotIn("hunter", text)
        self.assertEqual(json.loads(text)["memory"]["census"]["classes"][0]["objects"], 100_000)


class Facts(unittest.TestCase):
    def test_catches_are_counted_exactly_in_every_tier(self):
        source = PROGRAMS / "Catching.java"
        expected = {line_with(source, "// far"): (30_000, 300_000), line_with(source, "// near"): (10_000, 0)}
        for flag in ["-Xint", "-Xtier:baseline", "-Xmixed", "-Xdisable-pass:inlining", "-Xcomp"]:
            with self.subTest(flag):
                report, _ = explain("catching", flag, *WITH_SOURCES, "Catching")
                notes = notes_of(report, "Catching", "handler")
                self.assertEqual({note["line"]: (note["count"], note["frames_unwound"]) for note in notes}, expected)

    def test_unloaded_code_keeps_its_lines_and_the_data_is_bounded(self):
        report, _ = explain("churning", "-Xmn256k", *WITH_SOURCES, "Churning")
        source, memory = PROGRAMS / "Churning.java", report["memory"]
        self.assertGreater(memory["classes_unloaded"], 3000)
        lines = {finding["place"]["line"]: finding for finding in report["findings"] if "place" in finding}
        self.assertIn(line_with(source, "// busy"), lines)
        self.assertLess(len(memory["pauses"]), memory["pause_count"])
        baseline = report["timeline"]["baseline"]
        self.assertLess(len(baseline["events"]), baseline["count"])
        self.assertLess(Path("churning.html").stat().st_size, 10_000_000)

    def test_names_stay_text(self):
        report, summary = explain("hostile", *WITH_SOURCES, "Hostile", HOSTILE)
        markup = "Hostile$<img src=x onerror='\"\\\x1b'>!!"
        self.assertIn(markup, [note["subject"] for note in notes_of(report, markup, "allocation")])
        self.assertTrue(any(HOSTILE in loader["name"] for loader in report["memory"]["loaders"]))
        self.assertIn('ldc "</script>\0\ufffd/* data */"', [r["text"] for c in report["code"] for r in c["bytecode"]])
        self.assertIn("<img src=x", summary)
        self.assertNotIn("\x1b", summary)

    def test_each_finding_names_its_own_cause(self):
        report, _ = explain("wasteful", *WITH_SOURCES, "Wasteful")
        found = {(f["place"]["line"], f["kind"]): f["advice"] for f in report["findings"] if f["owner"] == "own"}
        for code, kind, advice in [
            ("report +=", "concatenation", "StringBuilder"),
            (".contains(", "library-call", "HashSet"),
            ("boxes[", "allocation", "primitive"),
            ("System.gc", "explicit-collection", "Remove"),
        ]:
            self.assertIn(advice, found[line_with(PROGRAMS / "Wasteful.java", code), kind])

    def test_every_field_is_documented(self):
        manual = (SOURCE_DIR / "docs/explain-json.md").read_text()
        report, _ = explain("fields", EXAMPLE)
        self.assertEqual({name for name in field_names(report) if f"`{name}`" not in manual}, set())

    def test_warm_cache_supplies_classes_and_hides_no_decision(self):
        environment = {**os.environ, "XDG_CACHE_HOME": os.path.abspath("cache")}
        program = ("-cp", "classes", "Exceptions")
        ijen("-Xcache:train", *program, env=environment)
        ijen("-Xexplain:warm.json", *program, env=environment)
        report = json.loads(Path("warm.json").read_text())
        sentences = " ".join(report["start_up"]["cache"])
        self.assertIn(f"Used {environment['XDG_CACHE_HOME']}", sentences)
        self.assertIn("No saved code was used: -Xexplain", sentences)
        self.assertEqual([note["count"] for note in notes_of(report, "Exceptions", "handler")], [5_000_000])
        self.assertIn("inlined", [note["state"] for note in notes_of(report, "Exceptions", "call")])
        self.assertEqual(report["findings"][0]["kind"], "exceptions")

    def test_newer_jdks(self):
        for home in (os.environ["JDK_21"], os.environ["JDK_25"]):
            with self.subTest(home):
                report, _ = explain("newer", "-cp", "classes", "Exceptions", env={**os.environ, "JAVA_HOME": home})
                self.assertEqual(report["findings"][0]["kind"], "exceptions")
                self.assertEqual(report["findings"][0]["place"]["line"], line_with(EXAMPLE, "throw new"))


class Sources(unittest.TestCase):
    source = PROGRAMS / "Catching.java"

    def run_in(self, folder, class_path):
        ijen("-Xexplain:report.json", "-cp", class_path, "Catching", cwd=folder)
        return source_of(json.loads(Path(folder, "report.json").read_text(encoding="utf-8")), "Catching.java")

    def test_as_people_save_them_in_a_maven_project(self):
        shutil.copytree("classes", "my project/target/classes")
        saved = Path("my project/src/main/java/Catching.java")
        saved.parent.mkdir(parents=True)
        text = self.source.read_text().replace("known", "bekannt \u00fc")
        for ending, encoding in [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r", "latin-1"), ("\r\n", "utf-16")]:
            saved.write_bytes(text.replace("\n", ending).encode(encoding))
            self.assertEqual(self.run_in(".", "my project/target/classes"), text.splitlines(), encoding)

    def test_in_a_jar_of_sources(self):
        os.mkdir("jars")
        with zipfile.ZipFile("jars/app.jar", "w") as jar:
            jar.write("classes/Catching.class", "Catching.class")
        self.assertEqual(self.run_in("jars", "app.jar"), [])
        with zipfile.ZipFile("jars/app-sources.jar", "w", zipfile.ZIP_DEFLATED) as jar:
            jar.write(self.source, "Catching.java")
        self.assertIn("                passedOn(8);", self.run_in("jars", "app.jar"))
