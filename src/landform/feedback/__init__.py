"""Error × sensitivity: the error shows how far off an output is, the sensitivity shows where a
change has an effect, and their product shows what to change and in which direction."""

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
