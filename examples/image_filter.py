"""Find the edges in an image with a Sobel filter that reads a texture, and write them as a PNG."""

import argparse
import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from cuda.core import Device, Program
from cuda.core.texture import OpaqueArrayOptions, ResourceDescriptor, TextureObjectOptions

SOURCE = """
extern "C" __global__ void sobel(cudaTextureObject_t image, unsigned char* edges, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    // The texture clamps coordinates, so the border needs no special case.
    auto at = [&](int dx, int dy) -> int {
        return tex2D<unsigned char>(image, x + dx + 0.5f, y + dy + 0.5f);
    };
    int across = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
    int down = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
    edges[size_t(y) * width + x] = min(abs(across) + abs(down), 255);
}
"""
BLOCK = 16


def sobel_on_gpu(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    device = Device()
    device.set_current()
    stream = device.create_stream()
    sobel = Program(SOURCE, "c++").compile("cubin").get_kernel("sobel")

    height, width = pixels.shape
    array = device.create_opaque_array(OpaqueArrayOptions((width, height), "uint8", num_channels=1))
    array.copy_from(pixels, stream=stream)
    texture = device.create_texture_object(
        resource=ResourceDescriptor.from_opaque_array(array),
        options=TextureObjectOptions(address_mode="clamp"),
    )

    edges = device.zeros(pixels.shape, np.uint8, stream=stream)
    grid = math.ceil(width / BLOCK), math.ceil(height / BLOCK)
    sobel[grid, (BLOCK, BLOCK), stream](texture, edges, width, height)
    return edges.get()


def sobel_on_cpu(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    padded = np.pad(pixels.astype(np.int32), 1, mode="edge")
    dx, dy = padded[:, 2:] - padded[:, :-2], padded[2:] - padded[:-2]
    across = dx[:-2] + 2 * dx[1:-1] + dx[2:]
    down = dy[:, :-2] + 2 * dy[:, 1:-1] + dy[:, 2:]
    return np.asarray(np.minimum(abs(across) + abs(down), 255), np.uint8)


def draw_shapes() -> Image.Image:
    image = Image.linear_gradient("L").resize((600, 400))
    draw = ImageDraw.Draw(image)
    draw.ellipse((50, 80, 290, 320), fill=230)
    draw.regular_polygon((420, 200, 140), n_sides=5, fill=20)
    return image


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the PNG file to write")
    parser.add_argument("--input", type=Path, help="the image to filter (default: drawn shapes)")
    arguments = parser.parse_args()

    image = Image.open(arguments.input) if arguments.input else draw_shapes()
    pixels = np.asarray(image.convert("L"))
    edges = sobel_on_gpu(pixels)

    np.testing.assert_array_equal(edges, sobel_on_cpu(pixels))
    Image.fromarray(edges).save(arguments.output, format="PNG")
    print(f"Wrote the edges of a {image.width}x{image.height} image to {arguments.output}")


if __name__ == "__main__":
    main()
