"""Naming bytes by their content."""

import hashlib


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
