"""An image encoder: DINOv2's summary of the whole picture."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from nstar.encoders.sources import loading, model_files, model_name
from nstar.encoders.transformers import Dinov2, Singles

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "PPM")
SIDE = 224
# Of each colour in ImageNet, which DINOv2 was trained to expect.
MEAN, SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


def is_named_as_image(path: Path) -> bool:
    return Image.registered_extensions().get(path.suffix.lower()) in FORMATS


def read_pixels(path: Path) -> Singles:
    """Upright, on white, and squeezed to a square, since cropping could lose what matters."""
    with Image.open(path, formats=FORMATS) as opened:
        opened.draft(None, (2 * SIDE, 2 * SIDE))
        image = ImageOps.exif_transpose(opened)
    if image.mode[0] in "IF":  # converting would turn all but the darkest 256 levels white
        levels = np.nan_to_num(np.asarray(image, float), posinf=0, neginf=0)
        levels -= levels.min()
        image = Image.fromarray((255 * levels / (levels.max() or 1)).round().astype(np.uint8))
    square = image.convert("RGBA").resize((SIDE, SIDE), Image.Resampling.BICUBIC)
    flat = Image.alpha_composite(Image.new("RGBA", square.size, "white"), square).convert("RGB")
    return np.asarray((np.asarray(flat, np.float32) / 255 - MEAN) / SPREAD)


class ImageEncoder:
    def __init__(self, setting: str) -> None:
        _, weights = model_files(setting, ("model.safetensors",))
        self.name = model_name(setting)
        with loading(self.name.partition("@")[0]):
            self._model = Dinov2(weights, SIDE)

    def embed(self, pixels: Singles) -> Singles:
        vector = self._model(pixels)[0]
        return np.asarray(vector / np.linalg.norm(vector))
