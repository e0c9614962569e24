"""Counts, Bayes, calibration, labels, rules and the model file."""

from sms_agent.model.calibration import Thresholds
from sms_agent.model.deciding import REASONS
from sms_agent.model.explaining import Explanation, Piece
from sms_agent.model.ledger import Label
from sms_agent.model.rules import Rules, RulesError
from sms_agent.model.spam_filter import LabelError, SpamFilter, Verdicts
from sms_agent.model.storage import ModelFileError

__all__ = [
    "REASONS",
    "Explanation",
    "Label",
    "LabelError",
    "ModelFileError",
    "Piece",
    "Rules",
    "RulesError",
    "SpamFilter",
    "Thresholds",
    "Verdicts",
]
