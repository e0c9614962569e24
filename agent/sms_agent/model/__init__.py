"""Evidence and policy: the base model, labels, traffic, rules, the guards, and the model file."""

from sms_agent.model.calibration import Thresholds
from sms_agent.model.explaining import Explanation, Piece
from sms_agent.model.labels import Label, LabelError
from sms_agent.model.rules import Rules, RulesError
from sms_agent.model.spam_filter import SpamFilter
from sms_agent.model.storage import ModelFileError
from sms_agent.model.traffic import TRAFFIC_DAYS, TRAFFIC_WINDOW, TrafficError
from sms_agent.model.verbs import REASONS
from sms_agent.model.verdicts import SIGNALS, Verdicts

__all__ = [
    "REASONS",
    "SIGNALS",
    "TRAFFIC_DAYS",
    "TRAFFIC_WINDOW",
    "Explanation",
    "Label",
    "LabelError",
    "ModelFileError",
    "Piece",
    "Rules",
    "RulesError",
    "SpamFilter",
    "Thresholds",
    "TrafficError",
    "Verdicts",
]
