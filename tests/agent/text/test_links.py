import pytest

from sms_agent.text import columns as risks
from tests.agent.text.readings import columns, reading


def hosts(text):
    return [text.encode()[host.start : host.end].decode() for host in reading(text).hosts if host.is_whole]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("see https://www.example.co.uk/a?b=c.", ["www.example.co.uk"]),
        ("see EXAMPLE.COM.Thanks", ["EXAMPLE.COM"]),
        ("at a.b.example.com:8080/x and (second.org)", ["a.b.example.com", "second.org"]),
        ("https://bank.com@elsewhere.top/", ["elsewhere.top"]),
        ("http://203.0.113.9/x", ["203.0.113.9"]),
        ("my.blogspot.com", ["my.blogspot.com"]),
        ("write to me@example.org", ["example.org"]),
        ("bonus at 88win.casino", ["88win.casino"]),
        ("请访问example.cn领取", ["example.cn"]),
        ("pay at parcel-fee.example/51", ["parcel-fee.example"]),
        ("https://www.usps.com/a,https://b.top/x", ["www.usps.com", "b.top"]),
        (
            "usps.com/a;b.top/x，third.top/y。fourth.top/z",
            ["usps.com", "b.top", "third.top", "fourth.top"],
        ),
        ("google.com/url?q=https%3A%2F%2Fbad-shop.com%2Fa", ["google.com", "bad-shop.com"]),
        ("example.com/report.zip?from=news.com&at=1,2.5", ["example.com"]),
        ("زورواbad-shop.com/a देखेंother.com/a", ["bad-shop.com", "other.com"]),
        ("https://bad-shop.comللتفاصيل https://пример.рф/a", ["bad-shop.com", "пример.рф"]),
        ("bad-shop[.]com/a or www(dot)other{.}top", ["bad-shop[.]com", "www(dot)other{.}top"]),
        ("ok.so home.call me.Love you", []),
        ("pay 1.50 by 3.4.2026 for B.Tech/MBA", []),
    ],
)
def test_links_are_found_with_their_host(text, expected):
    assert hosts(text) == expected


@pytest.mark.parametrize(
    ("text", "risk"),
    [
        ("no way to answer", risks.NO_CONTACT),
        ("track at tools.usps.com/go", risks.KNOWN_LINK),
        ("track at usps.com\u200e", risks.KNOWN_LINK),
        ("see www.gov.uk/tax", risks.KNOWN_LINK),
        ("call 0800 123 4567", risks.PHONE_ONLY),
        ("Larkfield Dental: larkfielddental.com/book", risks.NAMED_LINK),
        ("Larkfield Dental: lrkfd.com/Xy7", risks.NAMED_LINK),
        ("Your code is 482913. @7meadows.com #482913", risks.NAMED_LINK),
        ("Your code is 482913. @usps-parcels.com #482913", risks.RISKY_LINK),
        ("Dad is out of surgery.ICU visiting is at 5", risks.NO_CONTACT),
        ("Your credit is low.Top up today", risks.NO_CONTACT),
        ("Claim at prizezone.Top today", risks.RISKY_LINK),
        ("see applebees.com/Xy7Qa", risks.NAMED_LINK),
        ("confirm at Go.SolutionReach.com/Xy7Qa", risks.NAMED_LINK),
        ("USPS: see solutionreach.com/Xy7Qa", risks.PLAIN_LINK),
        ("see usps.solutionreach.com/Xy7Qa", risks.RISKY_LINK),
        ("see s\u043elutionreach.com/Xy7Qa", risks.RISKY_LINK),
        ("see meadow.blogspot.com", risks.ODD_LINK),
        ("see meadowlane.com/menu", risks.PLAIN_LINK),
        ("see bit.ly/Xy7", risks.SHORT_LINK),
        ("see meadowlane.com/Xy7Qa", risks.ODD_LINK),
        ("see sites.google.com/view/a", risks.ODD_LINK),
        ("see usps-parcels.com", risks.RISKY_LINK),
        ("see usps.com.meadowlane.com", risks.RISKY_LINK),
        ("see secure-meadow.com", risks.RISKY_LINK),
        ("see meadowlane.top", risks.RISKY_LINK),
        ("see p\u0430ypal.com", risks.RISKY_LINK),
        ("see https://p\u00e1ypal.com", risks.RISKY_LINK),
        ("see https://wiesenh\u00fctte.de/karte", risks.PLAIN_LINK),
        ("see paypal.com and http://203.0.113.9", risks.RISKY_LINK),
    ],
)
def test_a_message_has_the_risk_of_its_worst_contact(text, risk):
    assert columns(text).risk == risk


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [("www.example.co.uk/a", "shop.example.co.uk", True), ("my.blogspot.com", "your.blogspot.com", False)],
)
def test_a_link_stands_for_its_registered_domain(one, other, same):
    assert (columns(one).contacts == columns(other).contacts) == same
