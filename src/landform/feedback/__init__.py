"""Error says that something is wrong, sensitivity says where a change has effect, and their
product says what to change and which way."""

from landform.feedback.pipeline import Pipeline
from landform.feedback.signal import Action, Feedback, Signal, Traced, error_sensitivity, usual_rule
from landform.feedback.stages import Activation, Dense, Function, Stage, TorchFunction
from landform.feedback.steering import Steering
from landform.ranking import Sensitivity

__all__ = [
    "Action",
    "Activation",
    "Dense",
    "Feedback",
    "Function",
    "Pipeline",
    "Sensitivity",
    "Signal",
    "Stage",
    "Steering",
    "TorchFunction",
    "Traced",
    "error_sensitivity",
    "usual_rule",
]
