from sms_agent.text.knowledge import domain_key, visited_bits
from sms_agent.text.sources import DATA, current_knowledge
from sms_trainer import tables as builder


def test_the_lexicon_is_rebuilt_as_shipped(corpora):
    shipped = dict(
        line.split(": ") for line in (DATA / "lexicon.txt").read_text(encoding="utf-8").splitlines()
    )
    assert builder.lexicon(corpora / "train") == {name: words.split() for name, words in shipped.items()}


def test_the_character_tables_are_rebuilt_as_shipped():
    assert all(
        (table == current_knowledge().tables[name]).all()
        for name, table in builder.character_tables().items()
    )


def test_the_visited_domains_are_rebuilt_as_shipped():
    assert (builder.visited_table() == current_knowledge().tables["visited"]).all()


def test_few_unknown_domains_pass_for_visited():
    visited = current_knowledge().tables["visited"]
    keys = [domain_key(f"stranger-{number}.com") for number in range(20_000)]
    assert 0 < sum(not visited_bits(key) & ~visited[key % len(visited)] for key in keys) < 200
