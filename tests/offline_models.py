"""What the tests of the offline app share."""

import io
from dataclasses import replace

import numpy as np
from PIL import Image, ImageFilter

import leafapp
from tests.helpers import ROOT, saved, unseen

RUNTIME = ROOT / "node_modules" / "onnxruntime-web" / "dist"
HEART, LANCE, LOBED = "Drawn heart", "Drawn lance", "Drawn lobed"
BLANK = saved(np.full((300, 400, 3), 235, np.uint8))


def practice(changes=None):
    """The shipped model of drawings, with fields of its classes changed, by label."""
    model = leafapp.load_model("practice")
    classes = [info.model_copy(update=(changes or {}).get(info.label)) for info in model.manifest.classes]
    return replace(model, manifest=model.manifest.model_copy(update={"classes": classes}))


def blurred(kind):
    return saved(Image.open(io.BytesIO(unseen(kind))).filter(ImageFilter.GaussianBlur(9)))
