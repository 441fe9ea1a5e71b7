"""The web runtime reads real packages from servers of every sort."""

import hashlib
import shutil
from collections import Counter

import pytest

from cooker import open_package
from cooker.package.kinds import Kind
from cooker.package.parts import parts_folder
from cooker.viewer.server import PreviewServer
from tests.support import ROOT, cli
from tests.tamper import Tampered, with_longer_rows
from tests.viewer.in_node import plain_server
from tests.viewer.pages import running

pytestmark = pytest.mark.tools
IN_PARTS = "platforms.web.part_size=9000"
READ_ALL = """
  const fetch = logging();
  const source = new PackageSource(url, { fetch });
  await source.open();
  return { digests: await readAll(source), log: fetch.log };"""


def digests(path):
    with open_package(path) as package:
        return [hashlib.sha256(package.read(record)).hexdigest() for record in package.records]


@pytest.mark.parametrize("settings", [(), (IN_PARTS,)], ids=["one file", "parts"])
def test_every_chunk_is_read_exactly_with_ranges_and_without(node, web_level, settings):
    path = web_level(*settings)
    with running(PreviewServer(path)) as server, plain_server(path.parent) as plain:
        ranged, whole = (
            node(READ_ALL, url=url) for url in (f"{server.url}package.terrain", plain + path.name)
        )
    assert ranged["digests"] == whole["digests"] == digests(path)
    files = [path, *parts_folder(path).glob("*.chunks")]
    assert len(files) > 5 or not settings
    with open_package(path) as package:
        levels = set(zip(package.part_numbers(package.records), package.records["first_lod"], strict=True))
    assert len(ranged["log"]) <= len(levels) + 4, "a file's chunks of one level come in one request"
    assert Counter(name.rpartition("/")[2] for name, _ in whole["log"]) == {one.name: 1 for one in files}


def test_exports_of_version_1_and_of_later_cookers_open(node, web_level, tmp_path):
    later = Tampered(with_longer_rows(web_level(), tmp_path / "longer.terrain", 8))
    later.add_copy(later.place(Kind.COLLISION, (0, 0)), kind=200, format=99, filter=7)
    packages = [
        *sorted((ROOT / "tests/fixtures/v1").glob("*.terrain")),
        later.write(tmp_path / "later.terrain"),
    ]
    for number, path in enumerate(packages):
        assert cli("export", path, "--as", "web", "-o", tmp_path / str(number)).code == 0
    exported = [tmp_path / f"{number}/package.terrain" for number in range(len(packages))]
    found = node(
        "return Promise.all(paths.map(async (path) => readAll(await opened(path))));", paths=exported
    )
    assert found == [*map(digests, packages[:-1]), digests(tmp_path / "longer.terrain")]


def test_a_new_cook_at_the_same_address_is_noticed(node, web_level):
    script = """
      const results = [];
      for (const [before, after] of pairs) {
        let swap = (url) => url;
        const source = await opened(before, (url, request) => fromDisk(swap(url), request));
        const unchanged = await source.hasChanged();
        swap = (url) => new URL(url.href.replace(before, after).replace(/[^/]*chunks$/, "deleted"));
        results.push([unchanged, await source.hasChanged(), await outcome(() => readAll(source))]);
      }
      return results;"""
    single, split = web_level().as_posix(), web_level(IN_PARTS).as_posix()
    for unchanged, changed, (code, message) in node(script, pairs=[(single, split), (split, single)]):
        assert (unchanged, changed, code) == (False, True, "changed") and "Open it again" in message


def test_a_part_that_the_server_lacks_is_missing_until_it_is_tried_again(node, web_level, tmp_path):
    path = shutil.copy(web_level(IN_PARTS), tmp_path)
    script = """
      const source = await opened(path);
      const [loading, { missing }] = [new Loading(source), source.terrain.parts];
      const drawn = async () => {
        await loading.settle([20, 160, 20]);
        const planner = new Planner(loading);
        const units = planner.units(planner.view([20, 160, 20]), []);
        return [missing.size, Math.min(...units.flatMap(({ patches }) => patches.map(({ lod }) => lod)))];
      };
      const without = await drawn();
      (await import("node:fs")).cpSync(...folders, { recursive: true });
      missing.clear();
      return [without, await drawn()];"""
    without, whole = node(script, path=path, folders=[parts_folder(web_level(IN_PARTS)), parts_folder(path)])
    assert without[0] > 0 and without[1] > 0 and whole == [0, 0]


def test_a_failing_server_is_a_clear_error_and_an_outage_is_outlasted(node, web_level):
    script = """
      const never = (signal) => new Promise((_, reject) => signal.onabort = () => reject(signal.reason));
      const servers = {
        404: async () => new Response(null, { status: 404 }),
        403: async () => new Response(null, { status: 403 }),
        500: async () => new Response(null, { status: 500 }),
        down: () => Promise.reject(new TypeError("Failed to fetch")),
        silent: (_, { signal }) => never(signal),
        stalled: async (_, { signal }) => new Response(new ReadableStream({ pull: () => never(signal) })),
        page: async () => new Response("<!doctype html>"),
        "other bytes": (url) => fromDisk(url, { headers: { Range: "bytes=8-47" } }),
      };
      const found = {};
      for (const [name, fetch] of Object.entries(servers)) {
        const silenceSeconds = ["silent", "stalled"].includes(name) ? 0.01 : 600;
        found[name] = await outcome(() => opened(path, fetch, { silenceSeconds }));
      }
      let fetch = fromDisk;
      const source = await opened(path, (...request) => fetch(...request));
      fetch = servers[500];
      await new Promise(async (resolve) => {
        const onProgress = () => loading.settled && resolve((found.error = loading.error));
        const loading = new Loading(source, { onProgress });
        found.outage = await outcome(() => loading.settle([20, 160, 20]));
        fetch = fromDisk;
      });
      return found;"""
    found = node(script, path=web_level())
    assert found.pop("error", None) is None
    expected = {"404": "absent", "403": "refused", "page": "damaged", "other bytes": "refused"}
    assert {name: code for name, (code, _) in found.items()} == dict.fromkeys(found, "network") | expected
    assert all(web_level().name in message for _, message in found.values()) and "CORS" in found["down"][1]
