"""A package that is damaged, cut, newer or of another profile gives a message with the fix, and no crash."""

import numpy as np
import pytest

from cooker import open_package
from cooker.drawing.views import Camera
from cooker.package.format import HEADER
from cooker.package.kinds import TABLES, Kind
from tests.drawing.parts import without_parts
from tests.package.test_frozen import FOLDERS
from tests.support import TWO_MAPS, cooked, full_project
from tests.tamper import Tampered, resealed, table_of, with_longer_rows

pytestmark = pytest.mark.tools
CAMERA = Camera((30, 160, 20), (0, 0, 0))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return full_project(tmp_path_factory.mktemp("sound"), quads=7)


@pytest.fixture(scope="module")
def sound(project):
    return cooked(project, "godot", TWO_MAPS)


def outcome(engine, path, **properties):
    """The messages of `failed`, after using the package in every way."""
    with engine.expecting_errors():
        engine.open(path, **properties)
        engine.look_up("height_at", [[30, 20]])
        engine.look_up("material_at", [[30, 20]])
        engine.look_up("sun_at", [[30, 0, 20]])
        engine.look_up("map_at", [["near", 30, 20]])
        engine.move(CAMERA)
        messages = engine.settle()
        engine.pass_frames(3)
        engine.close()
    return messages


def written(folder, data):
    (folder / "bad.terrain").write_bytes(data)
    return folder / "bad.terrain"


def test_a_sound_package_has_no_message_nor_has_one_with_longer_rows(headless, sound, tmp_path):
    assert outcome(headless, sound) == []
    assert outcome(headless, with_longer_rows(sound, tmp_path / "later.terrain", 12)) == []


@pytest.mark.parametrize(
    ("platform", "settings", "reason"),
    [
        ("pc", [], "predicted filter"),
        ("android", [], "Godot cannot use"),
        ("godot", ["platforms.godot.geometry=buffers"], "vertex buffers"),
        ("godot", ["platforms.godot.color_format=astc_6x6"], "lacks its colour format, astc_6x6"),
    ],
)
def test_another_profiles_package_names_the_profile_to_cook(
    headless, project, tmp_path, platform, settings, reason
):
    [message] = outcome(headless, cooked(project, platform, *settings, output=tmp_path))
    assert reason in message and "`-p godot`" in message and "`-p godot-mobile`" in message


def test_so_do_a_released_package_a_heightmap_and_no_file(headless, project, tmp_path):
    for path in (
        FOLDERS[1] / "level.gles2.terrain",
        project.with_name("height.png"),
        tmp_path / "none.terrain",
    ):
        [message] = outcome(headless, path)
        assert path.name in message and "`-p godot`" in message


def test_a_wrong_device_lists_the_right_ones(headless, sound):
    [message] = outcome(headless, sound, device='"tiny"')
    assert 'no device "tiny"' in message and "one of: high" in message


def test_a_newer_package_asks_for_a_newer_add_on(headless, sound, tmp_path):
    data = bytearray(sound.read_bytes())
    np.frombuffer(data, HEADER, 1)["version"] = 3
    [message] = outcome(headless, written(tmp_path, resealed(data)))
    assert "format version 3" in message and "cooker runtime --for godot" in message


@pytest.mark.parametrize("length", [0, 5, 20, 300, -1])
def test_a_cut_package_is_refused(headless, sound, tmp_path, length):
    [message] = outcome(headless, written(tmp_path, sound.read_bytes()[:length]))
    assert "damaged" in message


def test_a_changed_byte_is_found_in_the_directory_and_in_each_kind_that_is_read(headless, sound, tmp_path):
    data = sound.read_bytes()
    records = table_of(data)
    unread = [Kind.CORNERS, Kind.GRID, Kind.GRID_LODS]
    firsts = records[np.unique(records["kind"], return_index=True)[1]]
    for offset in [20, 60, records["offset"].min() - 9, *firsts["offset"][~np.isin(firsts["kind"], unread)]]:
        changed = bytearray(data)
        changed[int(offset)] ^= 0x10
        path = written(tmp_path, changed)
        with headless.expecting_errors():
            headless.open(path, collision_distance="100")
            headless.look_up("sun_at", [[1, 0, 1]])
            headless.look_up("map_at", [["near", 1, 1]])
            headless.move(Camera((1, 150, 1), (0, 0, 0)))
            [message] = headless.settle()
            headless.close()
        assert "bad.terrain is damaged: the checksum of" in message and "Cook it again" in message


def test_a_cut_part_is_named(headless, world, tmp_path):
    copy = without_parts(world("parts"), tmp_path, 0)
    with open_package(copy) as package:
        for part in package.parts:
            part.path.write_bytes(part.path.read_bytes()[:-1])
    [message] = outcome(headless, copy)
    assert ".chunks has a wrong length" in message


def test_nonsense_under_valid_checksums_never_breaks_a_script(headless, sound, tmp_path):
    random, refused = np.random.default_rng(7), 0
    for attempt in range(60):
        if attempt % 2:
            data = bytearray(sound.read_bytes())
            records = table_of(data)
            field = random.choice(
                ["format", "filter", "first_lod", "lod_count", "width", "offset", "decoded_bytes"]
            )
            records[field][records["kind"] == random.choice(np.unique(records["kind"]))] = random.choice(
                [0, 3, 200]
            )
            path = written(tmp_path, resealed(data))
        else:
            tampered = Tampered(sound)
            kinds = [kind for kind in TABLES if len(tampered.package.records_of(kind))]
            table = tampered.data(tampered.place(kinds[attempt // 2 % len(kinds)]))
            table[random.integers(len(table), size=6)] = random.choice([0, 1, 127, 255], 6)
            path = tampered.write(tmp_path / "bad.terrain")
        messages = outcome(headless, path)
        assert all("bad.terrain" in message for message in messages)
        refused += len(messages)
    assert refused > 15
