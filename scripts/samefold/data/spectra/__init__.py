"""MALDI-TOF spectra: from raw files to one binned matrix."""
