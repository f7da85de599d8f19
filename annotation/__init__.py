"""Which photos need a person, the Label Studio round trip, and corrections as training data."""
