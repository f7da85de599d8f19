"""The models of one installation: their files, the active one, and retraining."""
