"""The add-on in a user's project: the README's route, the demo, the editor, and exported games."""

import json
import re
import shlex
import shutil

import numpy as np
import pytest

from cooker import open_package
from tests.godot.engine import run
from tests.support import ROOT, cli, cooked, hills, save_png

# Plays the main scene with W held down.
WALK = """extends SceneTree

func _initialize() -> void:
	var scene: Node = load(ProjectSettings.get_setting("application/run/main_scene")).instantiate()
	root.add_child(scene)
	var walker: CharacterBody3D = scene.get_node("Walker")
	var places := []
	for is_pressed: bool in [true, false]:
		for _step in 60:
			await physics_frame
		await scene.get_node("Terrain").settled
		places.append([walker.position.x, walker.position.y, walker.position.z])
		var key := InputEventKey.new()
		key.physical_keycode = KEY_W
		key.pressed = is_pressed
		Input.parse_input_event(key)
	print("ANSWER ", JSON.stringify(places))
	quit()
"""
# Lists the packages and parts that a game has, and what a terrain makes of them.
INSPECT = """extends SceneTree

func _initialize() -> void:
	var terrain: Node = load("res://level.tscn").instantiate()
	root.add_child(terrain)
	root.add_child(Camera3D.new())
	terrain.failed.connect(quit.bind(1).unbind(1))
	await terrain.settled
	var files := Array(DirAccess.get_files_at("res://maps"))
	for folder in DirAccess.get_directories_at("res://maps"):
		files.append_array(DirAccess.get_files_at("res://maps/" + folder))
	print("ANSWER ", JSON.stringify([files, terrain.height_at(20, 30)]))
	quit()
"""
LEVEL = """[gd_scene format=3]
[ext_resource type="Script" path="res://addons/cooker_terrain/cooked_terrain.gd" id="1"]
[node name="Terrain" type="Node3D"]
script = ExtResource("1")
package_path = "res://maps/height.godot.terrain"
"""
PRESET = """[preset.{0}]
name="{1}"
platform="{1}"
runnable=false
include_filter=""
exclude_filter=""
export_path=""
{2}
[preset.{0}.options]
custom_template/debug=""
"""
# A user's plugin, which waits in the editor until the open scene's terrain shows a package cooked anew.
WATCHER = """@tool
extends EditorPlugin

func _ready() -> void:
	while EditorInterface.get_edited_scene_root() == null:
		await get_tree().process_frame
	var terrain := EditorInterface.get_edited_scene_root() as CookedTerrain
	terrain._look_button.call()
	await terrain.settled
	var eye := EditorInterface.get_editor_viewport_3d().get_camera_3d().global_position
	var is_above := eye.y > terrain.bounds().end.y
	var heights := [terrain.height_at(20, 30)]
	DirAccess.rename_absolute("res://later.bin", terrain.package_path)
	while terrain.height_at(20, 30) == heights[0]:
		await get_tree().process_frame
	await terrain.settled
	heights.append(terrain.height_at(20, 30))
	print("ANSWER ", JSON.stringify([heights, terrain._session.streamer.drawing.shown.size(), is_above]))
	get_tree().quit()
"""


def answer_of(printed):
    return json.loads(re.search("^ANSWER (.*)", printed, re.MULTILINE)[1])


def assert_walks(project, package_path, scratch):
    (scratch / "walk_forward.gd").write_text(WALK)
    start, end = answer_of(run(project, "-s", scratch / "walk_forward.gd"))
    assert abs(complex(end[0] - start[0], end[2] - start[2])) > 3
    with open_package(package_path) as package:
        for x, y, z in (start, end):
            assert y == pytest.approx(package.ground_height(x, z, 0), abs=0.4)


def test_a_folder_gets_a_project_file_only_if_it_is_in_no_project(tmp_path):
    game = tmp_path / "game"
    run = cli("runtime", "--for", "godot", "-o", game)
    assert run.code == 0 and {path.name for path in game.iterdir()} == {"addons", "project.godot"}
    addon = game / "addons/cooker_terrain"
    assert run.out.splitlines() == [
        f"{addon} ({len(list(addon.iterdir()))} files)",
        str(game / "project.godot"),
    ]
    (game / "project.godot").write_text("; the user's")
    assert cli("runtime", "--for", "godot", "-o", game, "--force", "--json").json["written"] == []
    assert cli("runtime", "--for", "godot", "-o", game / "inner").code == 0
    assert not (game / "inner/project.godot").exists()


@pytest.mark.tools
def test_the_readme_leads_from_a_heightmap_to_walking_on_it(tmp_path, monkeypatch):
    before, section = (ROOT / "README.md").read_text("utf-8").split("## Walk on it in Godot")
    lines = [line for line in before.splitlines() if line.startswith("cooker init ")]
    lines += section.split("```")[1].splitlines()[1:]
    *steps, play = (shlex.split(line, comments=True) for line in lines)
    save_png(tmp_path / "height.png", hills(200, relief=20000))
    monkeypatch.chdir(tmp_path)
    for program, *arguments in steps:
        assert program == "cooker" and cli(*arguments).code == 0
    assert play[:2] == ["godot", "--path"]
    [package] = tmp_path.rglob("*.terrain")
    assert_walks(tmp_path / play[2], package, tmp_path)


@pytest.mark.tools
def test_the_demos_character_walks_on_the_island(sample, tmp_path):
    made = shutil.ignore_patterns("addons", "cooked", ".godot")
    demo = shutil.copytree(ROOT / "sample_data/godot", tmp_path / "demo", ignore=made)
    assert cli("runtime", "--for", "godot", "-o", demo).code == 0
    (demo / "cooked").mkdir()
    assert_walks(demo, shutil.copy(sample("island", "godot"), demo / "cooked"), tmp_path)


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    """A project whose packages can be told apart by their heights."""
    folder = tmp_path_factory.mktemp("game")
    source = save_png(tmp_path_factory.mktemp("source") / "height.png", hills(249))
    assert cli("runtime", "--for", "godot", "-o", folder).code == 0
    for top, platform in enumerate(["godot", "godot-mobile", "pc"], 1):
        settings = [f"heightmap.height_range=[0,{top}00]", f"platforms.{platform}.part_size=100000"]
        cooked(source, platform, *settings, "layout.section_quads=31", output=folder / "maps")
    (folder / "level.tscn").write_text(LEVEL)
    selected = 'export_filter="scenes"\nexport_files=PackedStringArray("res://level.tscn")'
    presets = PRESET.format(0, "Linux", 'export_filter="all_resources"') + PRESET.format(
        1, "Android", selected
    )
    (folder / "export_presets.cfg").write_text(presets)
    return folder


@pytest.mark.tools
@pytest.mark.parametrize(("preset", "platform"), [("Linux", "godot"), ("Android", "godot-mobile")])
def test_an_exported_game_carries_its_platforms_package_and_parts(game, tmp_path, preset, platform):
    run(game, "--export-pack", preset, tmp_path / "game.pck")
    (tmp_path / "inspect.gd").write_text(INSPECT)
    files, height = answer_of(
        run(tmp_path, "--main-pack", tmp_path / "game.pck", "-s", tmp_path / "inspect.gd")
    )
    with open_package(game / f"maps/height.{platform}.terrain") as package:
        assert len(package.parts) > 1 and height == pytest.approx(package.ground_height(20, 30, 0))
        assert set(files) == {f"height.{platform}.terrain", *(part.path.name for part in package.parts)}


@pytest.mark.tools
@pytest.mark.parametrize("platform", ["godot", "godot-mobile"])
def test_a_desktop_opens_the_package_that_is_named(headless, game, platform):
    with open_package(game / f"maps/height.{platform}.terrain") as package:
        headless.open(package.path)
        assert headless.look_up("height_at", [[20, 30]]) == pytest.approx([package.ground_height(20, 30, 0)])


@pytest.mark.tools
def test_it_shows_in_the_editor_and_follows_a_new_cook(game, tmp_path):
    project = shutil.copytree(game, tmp_path / "game")
    later = cooked(save_png(tmp_path / "later.png", hills(64)), "godot", "heightmap.height_range=[0,900]")
    shutil.copy(later, project / "later.bin")
    (project / "addons/watcher").mkdir()
    (project / "addons/watcher/watcher.gd").write_text(WATCHER)
    keys = "".join(f'{key}="watcher"\n' for key in ("name", "description", "author", "version"))
    (project / "addons/watcher/plugin.cfg").write_text(f'[plugin]\n{keys}script="watcher.gd"\n')
    with (project / "project.godot").open("a") as settings:
        settings.write('[editor_plugins]\nenabled=PackedStringArray("res://addons/watcher/plugin.cfg")\n')
    heights, units_shown, is_seen_from_above = answer_of(run(project, "--editor", "res://level.tscn"))
    for height, path in zip(heights, [game / "maps/height.godot.terrain", later], strict=True):
        with open_package(path) as package:
            assert height == pytest.approx(package.ground_height(20, 30, 0))
    assert units_shown > 0 and is_seen_from_above


@pytest.mark.tools
def test_the_walker_starts_beside_a_cliff_and_stays_on_ground_that_is_cooked_anew(headless, tmp_path):
    ramp = np.clip(np.arange(127) - 50, 0, 26) * 2000
    source = save_png(tmp_path / "height.png", np.tile(ramp + 5000, (127, 1)).astype(np.uint16))
    headless.open(cooked(source, "godot", "heightmap.height_range=[0,100]"))
    headless.add_walker()
    x, y, z = headless.walker_after(40)
    assert not 50 <= x <= 76 and [y] == pytest.approx(headless.look_up("height_at", [[x, z]]), abs=0.05)
    cooked(source, "godot", "heightmap.height_range=[20,120]")
    headless.wait_for_height(x, z, headless.look_up("height_at", [[x, z]])[0] + 20)
    assert headless.walker_after(40) == pytest.approx([x, y + 20, z], abs=0.05)
    headless.close()
