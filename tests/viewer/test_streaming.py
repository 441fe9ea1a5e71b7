"""What the page really holds on the GPU, counted from outside, against `stat` and the report."""

import numpy as np
import pytest

from cooker import open_package
from cooker.drawing.streaming import FETCHED, KEPT, chunk_reaches
from cooker.drawing.views import Viewer
from cooker.package.format import Format, Geometry
from cooker.package.kinds import Kind
from tests.support import cli
from tests.viewer.pages import previewing
from tests.viewer.scenes import WORLDS, assert_counts_agree, box, seeded_cameras

pytestmark = pytest.mark.tools
OWN_UPLOADS = (
    24,
    4,
    4,
    4,
    4,
)  # the sky's triangle, and the four textures of one texel that stand for weights
FAR_AWAY = {"camera": (-1e7, 0, 0), "target": (-2e7, 0, 0)}  # from where only endless reaches are met


def uploaded(frame):
    """The bytes and the number of the package's own buffers and textures."""
    return sum(frame.uploads) - sum(OWN_UPLOADS), len(frame.uploads) - len(OWN_UPLOADS)


def demands(package, device, position):
    altitude = Viewer(package, device).altitude(position)
    return chunk_reaches(package, device).demands(position[0], position[2], altitude)


def empty_sheet_bytes(package, held):
    """LODs that do not halve lie in one rectangle: the finest, and the others in a column beside it."""
    if package.grid.section_quads % 2:
        return 0
    records, total = package.records[held & (package.records["kind"] == Kind.HEIGHT_TEXTURE)], 0
    for first_lod in records["first_lod"][np.unique(records["component"], return_index=True)[1]].tolist():
        sides = [package.grid.side(lod) for lod in range(first_lod, package.lods.stop)]
        total += 4 * (sum(sides[:2]) * max(sides[0], sum(sides[1:])) - sum(side * side for side in sides))
    return total


@pytest.mark.parametrize("name", WORLDS)
def test_draw_calls_and_uploads_equal_stats(browser, world, name):
    with open_package(world(name)) as package, previewing(browser, world(name)) as preview:
        # With vertex textures, all the layers' colours are one array texture.
        merged = len(package.layer_names) - 1 if package.geometry == Geometry.TEXTURES else 0
        for seed, device in enumerate(package.devices.values()):
            cameras = list(seeded_cameras(package, 3, seed))
            beside = cameras[0][0] - np.array([(box(package)[1] - box(package)[0])[0], 0, 0])
            for position, target in [*cameras, (beside, cameras[0][1])]:
                preview.show(**FAR_AWAY, device=device.name)
                frame = preview.show(camera=position, target=target)
                stats = assert_counts_agree(package, frame, device.name, position, target)
                empty = empty_sheet_bytes(package, demands(package, device, position) < FETCHED)
                assert uploaded(frame) == (stats.gpu_bytes + empty, stats.gpu_objects - merged)
                assert frame.counts["memoryBytes"] == uploaded(frame)[0]
                assert frame.counts["chunkBytes"] == stats.streamed_memory_bytes
                assert len(frame.joined) <= stats.draw_calls and frame.counts["groups"] == stats.groups


@pytest.mark.parametrize("name", ["android", "gles2"])
def test_a_flight_holds_what_the_rules_keep_and_stays_under_the_report(browser, world, name):
    report = cli("report", world(name), "--json").json
    most = (report["packages"][0] if "packages" in report else report)["devices"]["high"]
    with open_package(world(name)) as package, previewing(browser, world(name)) as preview:
        (low, high), records, device = box(package), package.records, package.device("high")
        on_gpu = (records["format"] != Format.RECORDS) & ~np.isin(
            records["kind"], (Kind.COLLISION, Kind.SHADE, Kind.MAP)
        )
        preview.show(**FAR_AWAY)
        held = demands(package, device, FAR_AWAY["camera"]) < FETCHED
        ever, lingered = held.copy(), False
        for step, (x, _, z) in enumerate(np.linspace(low, high, 20)):
            position = np.array([x, package.ground_height(x, z, 0) + 1.8, z])
            frame = preview.show(camera=position, target=position + np.array([np.sin(step), 0, np.cos(step)]))
            now = demands(package, device, position)
            held = (now < FETCHED) | (held & (now < KEPT))
            ever, lingered = ever | held, lingered or (held & (now >= FETCHED)).any()
            assert uploaded(frame)[0] == records["decoded_bytes"][held & on_gpu].sum()
            assert len(frame.issued) <= most["worst_view"]["draw_calls"]
            assert sum(frame.issued) <= most["worst_view"]["triangles"]
            assert (
                uploaded(frame)[0] + sum(frame.joined)
                < frame.counts["heldBytes"]
                <= most["working_set_bytes"]
            )
            assert (
                uploaded(frame)[1] + len(frame.joined) == frame.counts["heldObjects"] <= most["gpu_objects"]
            )
        assert lingered and ever.sum() > 2 * held.sum()
        assert preview.page.text_content("#objects").endswith(f" of {most['gpu_objects']:,}")


def test_indices_are_joined_again_only_when_their_ranges_change(browser, world):
    with open_package(world("android")) as package, previewing(browser, world("android")) as preview:
        low, high = box(package)
        position, target = np.array([low[0] + 50, high[1] + 5, low[2] + 40]), (low + high) / 2
        first = preview.show(camera=position, target=target)
        assert len(first.joined) > 3
        assert preview.show(camera=position + 1e-6).joins == first.joins
        turned = preview.show(target=target + np.array([15, 0, 0]))
        assert 0 < turned.joins - first.joins < len(turned.joined)


def test_chunks_are_asked_for_by_rising_demand_and_then_in_the_files_order(browser, world):
    script = """async ([x, z, altitude]) => {
      const { Store } = await import("./runtime/store.js");
      const { Streamer } = await import("./runtime/streamer.js");
      const { terrain, source, loading } = await previewer;
      const asked = [];
      const read = (places) => (asked.push(...places), source.read(places));
      const oneByOne = { requestsFor: (places) => places.map((place) => [place]), read };
      return new Promise((resolve) => {
        const streamer = new Streamer(new Store(terrain), oneByOne, () => streamer.settled && resolve(asked));
        streamer.update(loading.demands.at(x, z, altitude));
      });
    }"""
    with open_package(world("gles2")) as package, previewing(browser, world("gles2")) as preview:
        camera = [*np.add(package.space.origin, (200, 100)).tolist(), 9.0]
        wanted = chunk_reaches(package, package.device()).demands(*camera)
        order = np.lexsort((package.records["offset"], wanted))
        order = order[(wanted[order] < FETCHED) & (package.records["format"][order] != Format.RECORDS)]
        assert preview.page.evaluate(script, camera) == order.tolist()
