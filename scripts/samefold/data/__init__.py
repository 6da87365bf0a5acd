"""Users' tables and spectra: reading them, with every guess on record, and simulating them."""
