"""A package that the web runtime cannot use is a clear error, and never a crash or a hang."""

import pickle
import zlib

import numpy as np
import pytest

from cooker.package.format import HEADER, VERSION, Filter, Format
from tests.runtime.test_damage import BREACHES, SMALL_ATLAS, Forgery
from tests.support import cooked, full_project, near_groups
from tests.tamper import resealed, table_of

pytestmark = pytest.mark.tools
# It opens each package, reads all of it, and then plans a frame and asks about the ground.
USE = """
  const gpu = { texture: () => ({}), array: () => ({}), buffer: () => ({}), largestTexture: 4096 };
  const [found, camera] = [[], [9, 160, 9]];
  for (const path of paths) {
    found.push(await outcome(async () => {
      const source = await opened(path);
      await readAll(source);
      const loading = new Loading(source, { onChange: (chain) => resources.outdate(chain) });
      const [resources, planner] = [new Resources(gpu, loading.store), new Planner(loading)];
      const [materials, buffers] = [new Materials(loading, resources), new Buffers(resources)];
      await loading.settle(camera);
      resources.refresh();
      const units = planner.units(planner.view(camera), []);
      buffers.prepare(units.flatMap(({ calls }) => calls));
      for (const unit of units) {
        materials.defines(unit);
        for (const call of unit.calls) [materials.pass(unit, call, camera), buffers.of(unit, call)];
      }
      new LookUps(loading).raycast(camera, [1, -1, 0.2]);
    }));
  }
  return found;"""


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    project = full_project(tmp_path_factory.mktemp("small"), 8, (5, 1), padding=(9, 0))
    return cooked(
        project, "gles2", SMALL_ATLAS, "platforms.gles2.compression=deflate", *near_groups("gles2", 40)
    )


def outcomes(node, folder, contents):
    paths = [folder / f"{number}.terrain" for number in range(len(contents))]
    for path, data in zip(paths, contents, strict=True):
        path.write_bytes(data)
    return node(USE, paths=paths)


def test_cuts_and_flipped_bits_are_noticed(node, small, tmp_path):
    whole, rng = small.read_bytes(), np.random.default_rng(1)
    places = [0, 7, 12, 39, 40, 41, len(whole) - 1, *rng.integers(48, len(whole), 12).tolist()]
    flipped = [whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in places]
    first, *others = outcomes(node, tmp_path, [whole, whole + b" ", *(whole[:at] for at in places), *flipped])
    assert first == ["ok"] and {code for code, _ in others} == {"damaged"}
    assert all("cook" in message and ".terrain" in message for _, message in others)


def test_newer_and_zstd_packages_name_their_fix(node, small, tmp_path):
    newer, older = bytearray(small.read_bytes()), bytearray(small.read_bytes())
    np.frombuffer(newer, HEADER, 1)["version"], np.frombuffer(older, HEADER, 1)["version"] = VERSION + 1, 1
    with_zstd = cooked(full_project(tmp_path, 7, (1, 1)), "android").read_bytes()
    found = outcomes(node, tmp_path, [newer, with_zstd, resealed(older)])
    assert found[0][0] == "version" and "Take the runtime from" in found[0][1]
    assert found[1][0] == "zstd" and "-p web" in found[1][1]
    assert found[2] == ["ok"]


def deflated(forgery, change):
    record = forgery.chunk("devices", filter=Filter.DEFLATE)
    record.data = change(bytes(record.data))


STREAM_BREACHES = {
    "a stream that is too long": lambda f: deflated(f, lambda data: zlib.compress(data + bytes(9999))),
    "a stream that is too short": lambda f: deflated(f, lambda data: zlib.compress(data[:-1])),
    "a stream that is cut": lambda f: deflated(f, lambda data: zlib.compress(data)[:-9]),
}
# The C loader refuses these too, but they do no harm here.
HARMLESS = {"a name with no end", "no indices for ground"}


def test_broken_rules_are_refused(node, small, tmp_path):
    breaches, contents, sound = BREACHES | STREAM_BREACHES, [], pickle.dumps(Forgery(small))
    for breach in breaches.values():
        breach(forgery := pickle.loads(sound))
        contents.append(forgery.write(tmp_path / "forged").read_bytes())
    found = dict(zip(breaches, outcomes(node, tmp_path, contents), strict=True))
    assert {name for name, (code, *_) in found.items() if code == "ok"} <= HARMLESS
    assert all("deflate stream" in found[name][1] for name in STREAM_BREACHES)


@pytest.mark.parametrize("material", ["splats", "weights"])
def test_damage_with_true_checksums_is_survived(node, small, web_level, material, tmp_path):
    whole = Forgery(small if material == "splats" else web_level()).write(tmp_path / "plain").read_bytes()
    records, rng, contents = table_of(whole), np.random.default_rng(2), []
    tables = records[records["format"] == Format.RECORDS]
    for number in range(45):
        data, table = bytearray(whole), rng.choice(tables)
        in_table = int(table["offset"]) + rng.integers(table["stored_bytes"])
        in_directory = int(records["offset"].min()) - 1 - rng.integers(records.nbytes)
        data[in_table if number % 3 else in_directory] = rng.choice([0, 1, 2, 127, 255])
        contents.append(resealed(data))
    assert {code for code, *_ in outcomes(node, tmp_path, contents)} >= {"ok", "damaged"}
