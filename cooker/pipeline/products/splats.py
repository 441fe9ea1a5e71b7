"""Each tile's base layer and splats, and the atlas pages that hold their alpha maps."""

import hashlib
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import numpy as np

from cooker.drawing.passes import BLOCK_TILES
from cooker.findings import failure
from cooker.package import filters
from cooker.package.chunks import Level, Packer
from cooker.package.format import Filter, Format
from cooker.package.kinds import Kind
from cooker.package.spool import Spooled
from cooker.pipeline.job import JobResult, MapSettings, blank_mips
from cooker.pipeline.paint_survey import survey_paint
from cooker.pipeline.product import Product, Recipe, RegionRecipe, Results
from cooker.pipeline.products.color_atlas import page_rows
from cooker.pipeline.running.results import SpooledResult
from cooker.pipeline.running.runner import Task
from cooker.pipeline.tables import Tables, new_rows
from cooker.pipeline.windows import Painting, RegionWindows
from cooker.surface import atlas
from cooker.surface.alpha_pages import AlphaPages, fill_pages
from cooker.surface.paint import Paint
from cooker.surface.splats import make_splats
from cooker.terrain.arrays import Array, Bytes

_MAX_PAGES = 1 << 16
_LARGEST_PAGE = 4096  # texels a side
_LEAST_SQUARE_QUADS = 100  # a side of the ground whose pages stream together, with a far field
_SQUARE_TILES = 64  # the same with none, when every page is held and only its mips come and go


class Splats(Product):
    kinds = (Kind.ALPHA_ATLAS, Kind.TILES, Kind.SPLATS)
    _filled: AlphaPages  # whose splats are counted region by region

    def recipes(self) -> list[Recipe]:
        return [_Recipe(survey_paint(self.terrain, self.target).painting, self.map_settings(Kind.WEIGHTS))]

    def fill_tables(self, tables: Tables, results: Results) -> None:
        [regions] = results.values()
        target, sections = self.target, self.grid.sections
        tiles, owners = self._tiles(regions)
        filled = self._filled = self._fill_pages(regions, owners)
        tiles["alpha_page"] = filled.tile_pages
        splats = new_rows(Kind.SPLATS, len(owners), page=filled.splat_pages, cell=filled.splat_cells)
        splats["layer"] = np.concatenate([result.facts["layers"] for result in regions])
        if filled.pages:
            rectangles = np.concatenate([page.rectangles(0.5 / self._cell_texels) for page in filled.pages])
            first_cells = np.array([page.first_cell for page in filled.pages])
            splats["rectangle"] = rectangles[first_cells[filled.splat_pages] + filled.splat_cells]
        tables.put(Kind.TILES, tiles)
        tables.put(Kind.SPLATS, splats[np.argsort(owners, kind="stable")])
        rows = page_rows(Kind.ALPHA_ATLAS, filled.pages, target.texels.paint_texels, target.finest.paint_mip)
        rows["ground"] = filled.grounds
        tables.append(Kind.ATLASES, rows)
        masks = np.uint64(1) << tiles["base_layer"].ravel()
        np.bitwise_or.at(masks, owners, np.uint64(1) << splats["layer"])
        by_component = masks.reshape(-1, sections, self.plan.layout.components[0], sections)
        tables[Kind.COMPONENTS]["layer_mask"] = np.bitwise_or.reduce(by_component, axis=(1, 3))

    def _tiles(self, regions: list[SpooledResult]) -> tuple[Array, Array]:
        """The table of tiles, and the number of each splat's tile."""
        tiles = new_rows(Kind.TILES, self.plan.layout.section_counts[::-1])
        numbers = np.arange(tiles.size).reshape(tiles.shape)
        pieces = []
        for region, result in zip(self.plan.regions, regions, strict=True):
            cells = region.cells(self.grid.sections)
            tiles["base_layer"][cells] = result.facts["bases"]
            pieces.append(numbers[cells].ravel()[result.facts["tiles"]])
        owners = np.concatenate(pieces)
        counts = np.bincount(owners, minlength=tiles.size)
        tiles["splat_count"], tiles["first_splat"] = counts[numbers], (np.cumsum(counts) - counts)[numbers]
        return tiles, owners

    def _fill_pages(self, regions: list[SpooledResult], owners: Array) -> AlphaPages:
        target, layout, sections = self.target, self.plan.layout, self.grid.sections
        square = sections if target.far_distance else _SQUARE_TILES
        while (
            square * self.grid.section_quads < _LEAST_SQUARE_QUADS
            or np.prod(-(-np.array(layout.section_counts) // square)) > _MAX_PAGES // 2
        ):
            square *= 2
        digests = _alpha_digests(regions)
        side = min(target.profile.max_texture_size, _LARGEST_PAGE)
        room = min(atlas.ALPHA_CELLS, (side // self._cell_texels) ** 2)
        filled = fill_pages(digests, owners, layout.section_counts, sections, square, BLOCK_TILES, room)
        if len(filled.pages) > _MAX_PAGES:
            message = (
                f"On {target.name}, the alpha maps need {len(filled.pages):,} atlas pages, "
                f"and the limit is {_MAX_PAGES:,}."
            )
            raise failure("too-large", message, "Lower alpha_size, or use larger sections.")
        return filled

    @property
    def _cell_texels(self) -> int:
        return self.target.texels.paint_texels >> self.target.finest.paint_mip

    def chunks(self, results: Results) -> list[Spooled]:
        """The pages, which can be made only once every region's alpha maps are known."""
        [regions] = results.values()
        runner, filled = self.terrain.runner, self._filled
        patches = [(result.chunks, record) for result in regions for record in result.chunks.records]
        starts = np.cumsum([0, *(int(record["height"]) for _, record in patches)])
        homes = np.searchsorted(starts, filled.cell_splats, side="right") - 1

        digests = _alpha_digests(regions)

        def task(numbers: list[int]) -> Task:
            pages = [filled.pages[number] for number in numbers]
            cells = np.concatenate([page.first_cell + np.arange(page.cells_used) for page in pages])
            shapes = tuple(replace(page, first_cell=0) for page in pages)
            question = self.target.name, shapes, digests[filled.cell_splats[cells]].tobytes()
            return Task("alpha atlas", partial(job, cells, shapes), question=question)

        def job(cells: Array, shapes: tuple[atlas.Page, ...]) -> AlphaAtlasJob:
            alphas = np.zeros(0, np.uint8)
            for home in () if runner.sizes_only else np.unique(homes[cells]):
                maps, own = self._alpha_maps(*patches[home]), homes[cells] == home
                if not alphas.size:
                    alphas = np.empty((len(cells), maps.shape[1]), np.uint8)
                alphas[own] = maps[filled.cell_splats[cells[own]] - starts[home]]
            return AlphaAtlasJob(alphas, shapes, self._cell_texels, self.target.finest.paint_mip)

        def home_of(number: int) -> int:
            return int(homes[filled.pages[number].first_cell])

        by_patch = groupby(sorted(range(len(filled.pages)), key=home_of), home_of)
        batches = [batch for _, numbers in by_patch for batch in self._batches(list(numbers))]
        made = runner.run("Packing atlases", map(task, batches))
        chunks = []
        for numbers, result in zip(batches, made, strict=True):
            # A job numbers its pages from 0, so it stays in the cache when an earlier page comes or goes.
            records = result.chunks.records.copy()
            records["index"] = np.array(numbers)[records["index"]]
            chunks.append(replace(result.chunks, records=records))
        return chunks

    def _batches(self, numbers: list[int]) -> list[list[int]]:
        """Runs of those pages, each with few enough texels for one job."""
        batches: list[list[int]] = []
        room = 0
        for number in numbers:
            texels = self._filled.pages[number].cells_used * self._cell_texels**2
            if texels > room:
                batches.append([])
                room = _LARGEST_PAGE**2
            batches[-1].append(number)
            room -= texels
        return batches

    def _alpha_maps(self, chunks: Spooled, record: np.void) -> Bytes:
        fields = "filter", "width", "height", "offset", "stored_bytes", "decoded_bytes"
        method, width, height, offset, stored, decoded = (int(record[field]) for field in fields)
        packed = bytes(self.terrain.runner.spool.read(chunks, offset, stored))
        data = filters.decode(packed, Filter(method), Format.R8, width, height, decoded)
        return np.frombuffer(data, np.uint8).reshape(height, width)


def _alpha_digests(regions: list[SpooledResult]) -> Array:
    return np.concatenate([result.facts["digests"] for result in regions]).view("V16").ravel()


@dataclass(frozen=True)
class _Recipe(RegionRecipe):
    label = "splats"
    painting: Painting
    settings: MapSettings

    def job(self, windows: RegionWindows) -> "SplatsJob":
        return SplatsJob(
            windows.components, windows.paint(self.painting, self.settings.texels), self.settings
        )


@dataclass(frozen=True)
class SplatsJob:
    """Its chunks hold each patch's alpha maps, a row each, until they are put into atlases.

    Facts: the `bases` of the region's tiles, and each splat's tile, layer and digest.
    """

    components: Array
    paint: Paint
    settings: MapSettings

    def run(self, sizes_only: bool) -> JobResult:
        packer, bases = Packer(sizes_only=sizes_only), np.empty(self.paint.section_shape, np.uint8)
        numbers = np.arange(bases.size, dtype=np.int32).reshape(bases.shape)
        tiles, layers, digests = [], [], bytearray()
        for index, patch in enumerate(self.paint.patches(self.settings.sections)):
            splats = make_splats(self.paint.part(patch), self.settings.first_mip)
            if len(splats.alphas):
                packer.add(Kind.ALPHA_ATLAS, Format.R8, 0, [_as_rows(splats.alphas)], index=index)
            bases[patch.cells(1)] = splats.bases.reshape(patch.section_shape)
            tiles.append(numbers[patch.cells(1)].ravel()[splats.tiles])
            layers.append(splats.layers)
            digests += b"".join(hashlib.sha256(alpha.data).digest()[:16] for alpha in splats.alphas)
            del splats  # the next patch needs its room
        facts: dict[str, Array] = {
            "bases": bases,
            "tiles": np.concatenate(tiles),
            "layers": np.concatenate(layers),
            "digests": np.frombuffer(digests, np.uint8).reshape(-1, 16),
        }
        return JobResult(packer.finish(), facts)


def _as_rows(alphas: Bytes) -> Level:
    return Level(alphas.shape[1], len(alphas), encoded=alphas.reshape(1, -1))


@dataclass(frozen=True)
class AlphaAtlasJob:
    alphas: Bytes  # of all its pages' cells, in order
    pages: tuple[atlas.Page, ...]
    texels: int  # a cell's side at `first_mip`
    first_mip: int

    def run(self, sizes_only: bool) -> JobResult:
        packer, first = Packer(sizes_only=sizes_only), 0
        for index, page in enumerate(self.pages):
            levels = blank_mips(page.columns * self.texels, page.rows * self.texels)
            if not sizes_only:
                mips = atlas.alpha_page(self.alphas[first : first + page.cells_used], page, self.texels)
                levels = [Level.of(mip[None]) for mip in mips]
            packer.add_chain(Kind.ALPHA_ATLAS, Format.R8, self.first_mip, levels, index=index)
            first += page.cells_used
        return JobResult(packer.finish())
