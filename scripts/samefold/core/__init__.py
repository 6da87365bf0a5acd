"""What every part needs: errors, findings, seeds, storage and the map of a results folder."""
