"""Where the weights that come with Leafclinic are. Light to import: no torch."""

from pathlib import Path

SHIPPED = Path(__file__).with_name("shipped.safetensors")
