import re
from html.parser import HTMLParser
from pathlib import Path

from tests.agent.console.browser import chromium
from tests.trainer.samples import sample_rows, write_export

MARKUP = 'sorry mum late home for dinner <script>alert(1)</script> <img src="x"> \u202e {{ 7*7 }}'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_whole_and_self_contained_and_messages_stay_text(shell):
    write_export("<b>.csv", [*sample_rows(), ("spam", MARKUP)])
    assert shell("sms-trainer", "report", "<b>.csv", "--folds", "3").status == 0
    page = Page("report.html")
    assert page.tags.count("svg") == 5
    for part in ("Priors", "74.8%", "Most frequent", "Least frequent", "Strongest for ham", "Missed spam: 1"):
        assert part in page.text
    assert MARKUP.replace("\u202e", "\\u202e") in page.text
    assert not {"script", "img", "link", "b"} & set(page.tags)
    assert all(address.startswith("#") for address in page.addresses)


def test_its_thresholds_do_what_the_table_says_and_it_reads_on_a_phone(shell):
    write_export("a.csv", sample_rows())
    tested = "a.csv", "--model", "starter"
    assert shell("sms-trainer", "report", *tested).status == 0
    with chromium() as page, page.on_a_phone():
        page.driver.get(Path("report.html").resolve().as_uri())
        rows = page.texts("#thresholds tbody tr")
        marks = page.texts("#threshold + .grid figure")
        heights = page.run("return [...document.querySelectorAll('tbody tr')].map(row => row.offsetHeight)")
        assert page.run("return document.documentElement.scrollWidth") <= 390
    assert len(rows) >= 8
    assert max(heights) < 80
    assert rows[0].split()[0] in marks[0]
    for row in rows[0], rows[-1]:
        found = shell("sms-trainer", "evaluate", *tested, "--spam-threshold", row.split()[0], "--json").json
        counts = [int(count) for count in re.findall(r"\((\d+)\)", row)]
        assert counts == [found["confusion"][name] for name in ("spam_caught", "ham_blocked")]


def test_it_warns_against_lowering_only_if_it_advises_a_lower_threshold(shell):
    write_export("a.csv", sample_rows())
    for threshold, warns in ("1", True), ("1e-30", False):
        shell("sms-trainer", "report", "a.csv", "--model", "starter", "--spam-threshold", threshold)
        assert ("Do not lower" in Page("report.html").text) == warns


def test_a_report_on_one_class_says_what_it_cannot_draw(shell):
    write_export("a.csv", sample_rows(ham=0, spam=5))
    assert shell("sms-trainer", "report", "a.csv", "--model", "starter", "--out", "r.html").status == 0
    assert Page("r.html").text.count("too few messages of one class") == 2
