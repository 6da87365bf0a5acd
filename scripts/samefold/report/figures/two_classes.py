from samefold.report.figures.curves import calibration, decision_curve

__all__ = ["calibration", "decision_curve"]
