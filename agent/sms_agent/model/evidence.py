"""What is found out about a text before any policy applies: a column for each finding, filled by its source."""

from sms_agent.machine import records

NO_LABEL, HAM, SPAM, MIXED = range(4)  # MIXED is HAM | SPAM
NO_RULE, ALLOW, BLOCK = range(3)
EVERYONE, ACCOUNT = range(2)  # whom a label is for

CONVINCING = 2.2  # log-odds: nine to one
FEWEST_MESSAGES = 10  # of each class, before the model's own opinion blocks anything

EVIDENCE = records(
    [
        # From the base model: `scoring.py`
        ("log_odds", "f8"),
        ("ham_column", "u1"),  # of the likeliest category of each class
        ("spam_column", "u1"),
        ("known_share", "f8"),  # of the words
        ("unfamiliar", "?"),  # too few of them are known to go by
        ("words_log_odds", "f8"),  # without its links, if they are allowed or not there to be opened
        ("words_are_notice", "?"),  # by those words, a code or a notice
        ("is_code", "?"),  # by all of it
        ("is_notice", "?"),
        # The worst passage, if harmless words may be washing it out: `padding.py`
        ("passage_log_odds", "f8"),  # 0 unless it is high
        ("passage_start", "i8"),  # in tokens
        ("passage_end", "i8"),
        # From this site's labels and traffic: `site.py`
        ("site_shift", "f8"),  # in log-odds
        ("label_shift", "f8"),  # the part of it that comes from ham labels alone
        ("seen_share", "f8"),  # of the words, in the traffic
        ("seen_pairs", "f8"),
        ("seen_contacts", "?"),  # each of its links and numbers has passed here before
        ("labelled_contacts", "?"),  # each of them was in a ham label
        # From labels of this text and of ones like it: `recalling.py`. Pairs are for EVERYONE and for its ACCOUNT.
        ("own_label", "u1", 2),
        ("campaign_label", "u1", 2),  # of texts with this wording and these contacts
        (
            "imitated",
            "u1",
            2,
        ),  # a bit for the risk of each reported text with this wording and other contacts
        ("subscribers", "i8"),  # who reported the campaign
        (
            "label_rows",
            "i8",
            3,
        ),  # 1 + the row of a label behind those: for everyone, the account, a subscriber's
        # From the operator: `rules.py`
        ("sender_rule", "u1"),
        ("link_rule", "u1"),  # ALLOW only if every link is allowed
        ("rule_numbers", "i8", 2),  # of those two
        ("shared_host", "?"),  # declared to serve many senders
        # The same for every text
        ("fewest_messages", "i8"),  # that the model has counted of either class
        ("subscribers_to_block", "i8"),
    ]
)
