"""The labelled photo sets that an admin has added for retraining."""
