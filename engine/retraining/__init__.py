"""Teaching a trained model new photos, labels and crops, by refitting its three linear heads."""
