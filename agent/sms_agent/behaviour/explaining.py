"""Explains one message as the engine would decide it, apart from limits and incidents."""

from sms_agent.behaviour.watch import stages
from sms_agent.engine import Engine, Messages
from sms_agent.model import Explanation, SpamFilter


def explain(model: SpamFilter, text: str, sender: str | None, account: str | None) -> Explanation:
    found, rules = model.explain(text, sender, account), model.rules
    if rules.lists.files or rules.accounts or rules.accounts.categories:
        found.take_verdict(
            Engine(lambda: model, stages()).decide(Messages([text], [sender], [account])).verdicts
        )
    return found
