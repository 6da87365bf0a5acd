from samefold.analysis.results import Results

__all__ = ["Results"]
