"""Runs either program in this process, as a user would from a shell."""

import json
import sys
from typing import NamedTuple

import pytest

import sms_agent.cli
import sms_trainer.cli


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def records(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.split("\n") if line]


@pytest.fixture
def shell(capsys, monkeypatch, tmp_path):
    """`shell("sms-agent", "classify", ..., stdin="...")`, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sms_agent.cli.logs, "configure", lambda settings: None)
    programs = {"sms-agent": sms_agent.cli.main, "sms-trainer": sms_trainer.cli.main}

    def shell(program, *arguments, stdin=""):
        (tmp_path / ".stdin").write_text(stdin, encoding="utf-8")
        with (tmp_path / ".stdin").open() as file, monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", file)
            status = programs[program](list(map(str, arguments)))
        return Result(status, *capsys.readouterr())

    return shell
