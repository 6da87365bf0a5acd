from samefold.report.figures.ablations import ablations
from samefold.report.figures.chance import chance
from samefold.report.figures.learning_curve import learning_curve
from samefold.report.figures.repeats import repeats
from samefold.report.figures.subgroups import subgroups

__all__ = ["ablations", "chance", "learning_curve", "repeats", "subgroups"]
