"""What every part needs: settings, errors, findings, storage and the map of a results folder."""
