"""The real photos that the benchmarks read."""

import os
import sys
from pathlib import Path

DATA = Path(os.environ.get("LEAFCLINIC_DATA", "../shared/data"))

if not (DATA / "plantdoc").is_dir():
    sys.exit(f"The benchmarks need real photos: set LEAFCLINIC_DATA (there are none in {DATA}).")
