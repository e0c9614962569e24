import pytest

from sms_agent.text import workspace
from sms_agent.text.reading import Reader, batch


def domains(text):
    Reader().read_one(text)
    work = batch.workspace
    links = work["links"][0, : work["link_count"][0]]
    return [work["text"][0, link["name"] : link["host_end"]].tobytes().decode() for link in links]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("see https://www.example.co.uk/a?b=c.", ["example.co.uk"]),
        ("see EXAMPLE.COM.Thanks", ["EXAMPLE.COM"]),
        ("at a.b.example.com:8080/x and (second.org)", ["example.com", "second.org"]),
        ("https://bank.com@elsewhere.top/", ["elsewhere.top"]),
        ("http://203.0.113.9/x", ["203.0.113.9"]),
        ("my.blogspot.com", ["my.blogspot.com"]),
        ("write to me@example.org", ["example.org"]),
        ("bonus at 88win.casino", ["88win.casino"]),
        ("请访问example.cn领取", ["example.cn"]),
        ("pay at parcel-fee.example/51", ["parcel-fee.example"]),
        ("ok.so home.call me.Love you", []),
        ("pay 1.50 by 3.4.2026 for B.Tech/MBA", []),
    ],
)
def test_links_are_found_with_their_registered_domain(text, expected):
    assert domains(text) == expected


@pytest.mark.parametrize(
    ("text", "standing"),
    [
        ("no way to answer", workspace.NO_CONTACT),
        ("track at tools.usps.com/go", workspace.KNOWN_LINK),
        ("track at usps.com\u200e", workspace.KNOWN_LINK),
        ("see www.gov.uk/tax", workspace.KNOWN_LINK),
        ("call 0800 123 4567", workspace.PHONE_ONLY),
        ("Larkfield Dental: larkfielddental.com/book", workspace.NAMED_LINK),
        ("Larkfield Dental: lrkfd.com/Xy7", workspace.NAMED_LINK),
        ("Your code is 482913. @7meadows.com #482913", workspace.NAMED_LINK),
        ("Your code is 482913. @usps-parcels.com #482913", workspace.RISKY_LINK),
        ("Dad is out of surgery.ICU visiting is at 5", workspace.NO_CONTACT),
        ("Your credit is low.Top up today", workspace.NO_CONTACT),
        ("Claim at prizezone.Top today", workspace.RISKY_LINK),
        ("see applebees.com/Xy7Qa", workspace.NAMED_LINK),
        ("confirm at Go.SolutionReach.com/Xy7Qa", workspace.NAMED_LINK),
        ("USPS: see solutionreach.com/Xy7Qa", workspace.PLAIN_LINK),
        ("see usps.solutionreach.com/Xy7Qa", workspace.RISKY_LINK),
        ("see s\u043elutionreach.com/Xy7Qa", workspace.RISKY_LINK),
        ("see meadow.blogspot.com", workspace.ODD_LINK),
        ("see meadowlane.com/menu", workspace.PLAIN_LINK),
        ("see bit.ly/Xy7", workspace.SHORT_LINK),
        ("see meadowlane.com/Xy7Qa", workspace.ODD_LINK),
        ("see sites.google.com/view/a", workspace.ODD_LINK),
        ("see usps-parcels.com", workspace.RISKY_LINK),
        ("see usps.com.meadowlane.com", workspace.RISKY_LINK),
        ("see secure-meadow.com", workspace.RISKY_LINK),
        ("see meadowlane.top", workspace.RISKY_LINK),
        ("see p\u0430ypal.com", workspace.RISKY_LINK),
        ("see paypal.com and http://203.0.113.9", workspace.RISKY_LINK),
    ],
)
def test_a_message_has_the_standing_of_its_worst_contact(text, standing):
    Reader().read_one(text)
    assert batch.messages["standing"][0] == standing
