"""What the server's pages and the offline app share: the answer card, the styles and the browser's store."""

from pathlib import Path

STATIC = Path(__file__).with_name("static")
TEMPLATES = Path(__file__).with_name("templates")
