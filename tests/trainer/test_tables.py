from sms_agent.text.knowledge import DATA, domain_key, tables, visited_bits
from sms_trainer import tables as builder


def test_the_lexicon_is_rebuilt_as_shipped(corpora):
    assert builder.lexicon(corpora / "train") == (DATA / "lexicon.txt").read_text().split()


def test_the_character_tables_are_rebuilt_as_shipped():
    assert all((table == tables()[name]).all() for name, table in builder.character_tables().items())


def test_the_visited_domains_are_rebuilt_as_shipped():
    assert (builder.visited_table() == tables()["visited"]).all()


def test_few_unknown_domains_pass_for_visited():
    visited = tables()["visited"].view("u8").tolist()
    places = (visited_bits(domain_key(f"stranger-{number}.com")) for number in range(20_000))
    assert 0 < sum(visited[word] & bits == bits for word, bits in places) < 200
