"""Photo in, Diagnosis out. Knows nothing of databases or pages."""

import os

# Read when torch loads. Its idle threads would spin 100 times as long, on cores that ONNX Runtime needs.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
