"""Terminal and HTML views of results."""

from landform.report.feedback import print_feedback, print_runs, print_steering
from landform.report.page import check_report_path, write_report

__all__ = [
    "check_report_path",
    "print_feedback",
    "print_runs",
    "print_steering",
    "write_report",
]
