"""PNG, through libpng."""

from typing import TYPE_CHECKING

import numpy as np

from sonokine.io.writers.base import Chunks

if TYPE_CHECKING:
    from PIL import Image

# With one fixed filter, this is 4 to 10 times as fast as Pillow's search among filters, for a third more bytes.
COMPRESSION_LEVEL = 2


def write_png(image: Image.Image) -> Chunks:
    """Encode a grey or RGB `image` as a PNG file."""
    import imagecodecs

    return [bytes(imagecodecs.png_encode(np.asarray(image), level=COMPRESSION_LEVEL, filter=imagecodecs.PNG.FILTER.UP))]
