"""What is in the cache's keys: the code that decides bytes and the encoders' builds, and no other code."""

import importlib.metadata
import sys
from pathlib import Path

import etcpak
import pytest

import cooker
from cooker.pipeline.running import fingerprint
from cooker.pipeline.running.runner import Runner
from tests.support import CookerCopy, cli, full_project


@pytest.mark.slow
def test_only_code_that_decides_bytes_voids_the_cache(tmp_path):
    copy, project = CookerCopy(tmp_path / "copy"), full_project(tmp_path, quads=7)

    def cook_after_a_comment_in(*files):
        for file in files:
            copy.replace(file, '"""\n', '"""  # A comment.\n')
        result = copy.json("cook", project, "-p", "pc", "-o", tmp_path, "--timings")
        return result["cache"]["misses"], "jobs" in result["timings"]["stages"]

    jobs, _ = cook_after_a_comment_in()
    assert cook_after_a_comment_in("reports/html/page.py", "cli/cook.py", "export/glb.py") == (0, False)
    assert cook_after_a_comment_in("sources/heights/voids.py") == (0, True)
    assert cook_after_a_comment_in("pipeline/products/light.py") == (jobs, True)


def test_jobs_run_no_code_that_their_keys_leave_out(tmp_path, monkeypatch):
    ran = set()

    class Traced:
        slots = 1

        def run(self, jobs, among_last):
            sys.setprofile(lambda frame, *_: ran.add(frame.f_code.co_filename))
            try:
                return [(job.run(False), 0) for job in jobs]
            finally:
                sys.setprofile(None)

    monkeypatch.setattr("cooker.pipeline.cook.Runner", lambda *given: Runner(*given[:4], Traced()))
    settings = {
        "platforms.ios.material": "monochrome",
        "material.normal_map": "bumps.png",
        "collision.lod": 1,
    }
    cooker.cook(full_project(tmp_path), output=tmp_path, cache=False, settings=settings)
    own = {Path(name) for name in ran if Path(name).is_relative_to(Path(cooker.__file__).parent)}
    assert len(own) > 30
    assert own <= set(fingerprint.code_files(fingerprint.JOB_CODE))


def another_etcpak_build(monkeypatch):
    monkeypatch.setattr(etcpak.compress_bc1.__self__, "__file__", "_etcpak_avx1024.so")


def another_astc_version(monkeypatch):
    monkeypatch.setattr(importlib.metadata, "version", lambda name: "99")


@pytest.mark.parametrize(
    ("platform", "change"), [("android", another_etcpak_build), ("ios", another_astc_version)]
)
def test_another_encoder_cooks_the_textures_again_and_nothing_else(
    tmp_path, monkeypatch, request, platform, change
):
    arguments = "cook", full_project(tmp_path, quads=7), "-p", platform, "-o", tmp_path, "--explain", "--json"
    assert cli(*arguments).code == 0
    change(monkeypatch)
    fingerprint.encoder_build.cache_clear()
    request.addfinalizer(fingerprint.encoder_build.cache_clear)
    assert [one["message"] for one in cli(*arguments).json["notes"] if one["code"] == "cache-miss"] == [
        "level: 1 far colour job missed the cache: code changed.",
        "level: 1 layer surface job missed the cache: code changed.",
        "level: 3 texture jobs missed the cache: code changed.",
    ]
