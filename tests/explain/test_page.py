"""Opens the reports of the examples in headless Chromium, and checks that each fact is shown on its line."""

import os
import shutil
import unittest
from pathlib import Path

from running import HOSTILE, PROGRAMS, SOURCE_DIR, explain, javac, line_with
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

EXAMPLES = SOURCE_DIR / "examples"
VIEWS = ["Findings", "Source", "Time", "Memory", "Start-up"]


class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        javac("classes", *EXAMPLES.glob("*.java"), PROGRAMS / "Hostile.java")
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
        for flag in [*flags.split(), "disable-sync", *(["no-sandbox"] if os.geteuid() == 0 else [])]:
            options.add_argument(f"--{flag}")
        cls.browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def setUp(self):
        self.resize(1400)

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])

    def resize(self, width):
        metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def open(self, name, *arguments, folder=EXAMPLES):
        self.source = folder / f"{name}.java"
        explain(name, f"-Xexplain-sources:{folder}", "-cp", "classes", name, *arguments)
        self.browser.get(Path(f"{name}.html").resolve().as_uri())

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return WebDriverWait(self.browser, 30, 0.02).until(lambda _: self.all(selector))[0]

    def view(self, title):
        self.browser.find_element(By.LINK_TEXT, title).click()
        self.one(f'nav [href="#{title.lower()}"][aria-current="page"]')
        # Charts are drawn when they learn their width, and again if they bring on a scroll bar.
        for _ in range(4):
            self.browser.execute_async_script("requestAnimationFrame(arguments[0])")

    def follow_top_finding(self, title, code):
        """The finding has this title, and its link leads to the line with this code."""
        self.assertIn(title, self.one(".finding h3").text)
        self.assertIn(code, self.one(".finding .marked").text)
        self.one(".finding a").click()
        self.assertIn(code, self.one(".row.chosen").text)

    def check(self, code, chips, *phrases):
        """The line with this code has just these chips of their kinds, and choosing it shows these phrases."""
        row = f'.row[data-number="{line_with(self.source, code)}"]'
        self.assertIn(code, self.one(row).text)
        shown = {
            (chip.get_attribute("data-kind"), chip.get_attribute("data-state")) for chip in self.all(f"{row} .chip")
        }
        kinds = {chip.split()[0] for chip in chips}
        expected = {tuple(chip.split()) for chip in chips if " " in chip}
        self.assertEqual({chip for chip in shown if chip[0] in kinds}, expected, code)
        self.browser.execute_script("arguments[0].click()", self.one(row))
        self.one(f"{row}.chosen")
        text = " ".join(self.one(".inspector").text.split())
        for phrase in phrases:
            self.assertRegex(text, phrase)

    def test_inline_caches(self):
        self.open("InlineCaches")
        self.follow_top_finding("Shape.area that goes to more than 16 classes", "anything[i].area()")
        self.check("sum += circles[i]", ["inline-cache monomorphic", "call inlined"], "Circle 100%")
        self.check("sum += mostlyCircles[i]", ["inline-cache polymorphic"], "Circle 75% Square 25%", "2 targets")
        self.check("sum += anything[i]", ["inline-cache megamorphic"], "not inlined: its receivers vary")
        self.assertIn("invokeinterface Shape.area", [row.text for row in self.all(".bytecode .marked .text")])

    def test_inlining(self):
        self.open("Inlining")
        self.view("Source")
        self.check(
            "= distance(", ["call inlined"], "distance is inlined.* Inlining.square Inlining.square Math.abs intrinsic"
        )
        self.check("1 + steps(", ["call inlined", "call not-inlined"], "steps is not inlined: it is recursive")
        self.view("Time")
        self.assertIn("Inlining.main", [frame.text for frame in [self.one(".frame"), *self.all(".frame.optimized")]])
        self.assertIn("Inlining.score", [frame.text for frame in self.all(".frame.inlined")])
        self.assertTrue(self.all(".lane.baseline rect") and self.all(".lane.optimized rect"))
        next(frame for frame in self.all(".frame") if frame.text == "Inlining.score").click()
        self.assertIn("Inlining.score took", self.one(".status").text)

    def test_escape(self):
        self.open("Escape")
        self.view("Source")
        store = line_with(self.source, "] = point")
        self.check("Point here", ["allocation scalars"], "Point is replaced by scalars: it never escapes")
        self.check("new int[8]", ["allocation stack"], r"int\[\] is on the stack")
        self.check("Point kept", ["allocation heap"], f"escapes through a store to an array at Escape.java:{store}")

    def test_locks(self):
        self.open("Locks")
        self.assertIn("lock", self.one(".finding h3").text)
        self.view("Source")
        self.check("synchronized (local)", ["lock removed"], "no other thread can see the object")
        self.check("synchronized (shared)", ["lock"])
        self.check("return total +=", ["lock removed"], "already held")

    def test_deoptimization(self):
        self.open("Surprises")
        self.view("Source")
        self.check(
            "if (price < 0)",
            ["deoptimization deoptimized"],
            "a path ran that never had",
            "before Surprises.NoTax existed",
        )
        self.check("return price + tax", ["deoptimization", "inline-cache polymorphic"])

    def test_exceptions(self):
        self.open("Exceptions")
        self.follow_top_finding("Throwing exceptions", "throw new")
        counts = [
            "caught 5,000,000 throws, which unwound 10,000,000 frames",
            "IllegalArgumentException 5,000,000 10,000,000",
        ]
        self.check("catch (", ["handler caught"], *counts)

    def test_reflection(self):
        self.open("Reflection")
        self.follow_top_finding("Looking a member up with Class.getMethod", 'getMethod("deposit"')
        self.check("open.invoke", ["reflection native"])
        self.check("audit.invoke", ["reflection inflated"], "Account.audit")
        self.check("deposit.invoke", ["reflection inlined", "allocation scalars"], "Account.deposit is inlined")

    def test_generations(self):
        self.open("Generations")
        self.follow_top_finding("of byte[]", "new Order(")
        self.view("Memory")
        for space in ["eden", "survivor", "old", "metaspace"]:
            self.one(f"polygon.{space}")
        self.assertGreater(len(self.all(".chart rect.collector")), 5)
        self.assertEqual([cell.text for cell in self.all(".census td code")][:2], ["byte[]", "Generations$Order"])

    def test_loaders(self):
        self.open("Loaders")
        self.assertIn("20 class loaders", self.one('[data-kind="loader-leak"] h3').text)
        self.view("Memory")
        steps = [step.text for step in self.one(".chain").find_elements(By.TAG_NAME, "li")]
        self.assertEqual(steps[:2], ["static field Loaders.listeners", "field elementData of java.util.ArrayList"])
        self.assertEqual(len(self.all(".chain")), 20)
        self.view("Start-up")
        self.assertIn("Loading the main class", self.one(".legend").text)
        self.assertRegex(self.one(".cache").text, r"[1-9]\d+ classes came from the image")

    def test_bytecode_stands_in_for_missing_source(self):
        self.open("Exceptions", folder=Path("nowhere"))
        self.one(".finding a").click()
        self.assertIn("No source was found", self.one(".title").text)
        self.assertRegex(
            self.one(".listing").text, r"new IllegalArgumentException\s+IllegalArgumentException: on the heap"
        )

    def test_text_stays_text_and_fits_a_phone(self):
        self.open("Hostile", HOSTILE, folder=PROGRAMS)
        self.resize(380)
        texts = {}
        for title in VIEWS:
            self.view(title)
            self.one(".frame" if title == "Time" else "main > *")
            texts[title] = self.one("main").get_attribute("textContent")
            self.assertEqual(self.all("img"), [])
            self.assertEqual(
                self.browser.execute_script("return document.documentElement.scrollWidth > innerWidth"), False
            )
        self.assertEqual(self.browser.title, "Ijen explains Hostile")
        self.assertIn("<img src=x onerror='", texts["Findings"])
        self.assertIn("<img src=x onerror='", texts["Time"])
        self.assertIn(HOSTILE, texts["Source"])
        self.assertIn(HOSTILE, texts["Memory"])
