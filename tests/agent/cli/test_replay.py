from sms_agent.bus import Record
from sms_agent.cli import main
from sms_agent.stream import dead_letters
from sms_agent.wire.parsing import Unreadable
from tests.agents import command_line, read, write


def test_each_dead_letter_goes_back_whole_and_once(connection, client, topics, capsys):
    inbound = topics.inbound[0]
    write(client, inbound, [b"small", b"large" * 2000], [b"key"] * 2, [[("trace", b"7")]] * 2)
    originals = read(client, inbound)
    stray = Record("another-system", 0, 0, 0, b"key", b"not ours", ())
    letters = [dead_letters.dead_letter(r, Unreadable("not_json", ""), 4096) for r in (*originals, stray)]
    with client.writer(f"{topics.group_id}-a") as writer:
        writer.write(dead_letters.addressed(topics.dead_letter, letters))
        writer.flush()
    read(client, topics.dead_letter, count=3)

    said = []
    for arguments in ["--dry-run"], [], []:
        assert main(command_line("replay", connection, topics, *arguments)) == 0
        said.append(capsys.readouterr().out.splitlines())
    assert [lines[0] for lines in said] == [
        "Would replay 2 dead letters: not_json 2",
        "Replayed 2 dead letters: not_json 2",
        "Replayed 0 dead letters",
    ]
    assert said[1][1].startswith("Left out 1 ")
    assert [r[4:] for r in read(client, inbound, count=4)] == [r[4:] for r in originals] * 2
