"""Bringing a heightmap, and the images laid over it, onto the layout's grid."""

from dataclasses import dataclass

import numpy as np

from cooker.terrain.arrays import Array, Flags, Heights, Sliceable
from cooker.terrain.layout import Pair
from cooker.terrain.resample import Taps, Window, nearest_taps, tent_taps

X, Z = 0, 1
_BAND_ROWS = 256


@dataclass(frozen=True)
class Fitting:
    """From `source_size` to `size` vertices (x, z): by resampling, or else by padding or cropping.

    Each job takes its own window, so a fit costs no second copy of a source.
    """

    source_size: Pair
    size: Pair
    resample: bool

    @property
    def ground_size(self) -> Pair:
        """Vertices of the fitted grid that are ground. The rest are padding."""
        if self.resample:
            return self.size
        return min(self.size[X], self.source_size[X]), min(self.size[Z], self.source_size[Z])

    def stretch(self, axis: int) -> float:
        """Source cells to one cell of the fitted grid."""
        return (self.source_size[axis] - 1) / (self.size[axis] - 1) if self.resample else 1.0

    def _in_source(self, positions: Array, axis: int) -> Array:
        return np.minimum(positions * self.stretch(axis), self.source_size[axis] - 1)

    def heights(self, source: Sliceable, rows: slice, columns: slice) -> Heights:
        """A window of the fitted heights; a view where the source holds it as it is."""
        if self.resample and self.size != self.source_size:
            taps = (
                tent_taps(self._in_source(_whole(span), axis), 1, self.source_size[axis], dtype=np.float64)
                for span, axis in ((rows, Z), (columns, X))
            )
            return (Window.of(source, *taps).sample() + 0.5).astype(np.uint16)
        top, left = min(rows.start, source.shape[0] - 1), min(columns.start, source.shape[1] - 1)
        inside = source[top : rows.stop, left : columns.stop]
        missing = rows.stop - rows.start - inside.shape[0], columns.stop - columns.start - inside.shape[1]
        return np.pad(inside, [(0, count) for count in missing], mode="edge") if any(missing) else inside

    def whole(self, source: Sliceable) -> Heights:
        """All the fitted heights, made a band at a time."""
        fitted = np.empty(self.size[::-1], np.uint16)
        for top in range(0, len(fitted), _BAND_ROWS):
            rows = slice(top, min(top + _BAND_ROWS, len(fitted)))
            fitted[rows] = self.heights(source, rows, slice(0, self.size[X]))
        return fitted

    def image_taps(
        self, shape: tuple[int, ...], z: Array, x: Array, z_steps: Array, x_steps: Array
    ) -> tuple[Taps, Taps]:
        """From the rows and columns of an image of that shape to grid positions, each filtered over its step.

        Its corner pixels lie on the source's corners.
        """

        def taps(positions: Array, step: Array, axis: int, pixels: int) -> Taps:
            scale = (pixels - 1) / (self.source_size[axis] - 1)
            return tent_taps(
                self._in_source(positions, axis) * scale, step * self.stretch(axis) * scale, pixels
            )

        return taps(z, z_steps, Z, shape[0]), taps(x, x_steps, X, shape[1])

    def holes(self, mask: Sliceable, rows: slice, columns: slice) -> Flags:
        """Which quads have their centre on the white half of a mask that covers the source's ground."""

        def taps(span: slice, axis: int, pixels: int) -> Taps:
            quads = self.source_size[axis] - 1
            centres = np.minimum((_whole(span) + 0.5) * self.stretch(axis), quads - self.stretch(axis) / 2)
            return nearest_taps(np.floor(centres * pixels / quads))

        window = Window.of(mask, taps(rows, Z, mask.shape[0]), taps(columns, X, mask.shape[1]))
        return np.asarray(window.sample() > np.iinfo(mask.dtype).max // 2)


def _whole(span: slice) -> Array:
    return np.arange(span.start, span.stop, dtype=np.float64)
