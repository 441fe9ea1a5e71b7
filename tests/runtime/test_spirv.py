"""Every variant reaches SPIR-V, Metal and HLSL by the manual's commands, and its two stages agree in each."""

import json
import re
import subprocess
from dataclasses import dataclass

import pytest

from tests.runtime.shader_variants import SOURCES, variants
from tests.support import ROOT

pytestmark = pytest.mark.tools

MANUAL = (ROOT / "docs/graphics-apis.md").read_text(encoding="utf-8")
METAL_OPTIONS, HLSL_OPTIONS = (
    options.split() for options in re.findall(r"^spirv-cross \S+ (.*) --output", MANUAL, re.MULTILINE)
)


def run(folder, *command):
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    return result.stdout


@dataclass
class Stage:
    reflection: dict
    metal: str
    hlsl: str

    @classmethod
    def translated(cls, path):
        run(path.parent, "spirv-val", "--target-env", "vulkan1.0", path.name)
        reflection, metal, hlsl = (
            run(path.parent, "spirv-cross", path.name, *options)
            for options in (["--reflect"], METAL_OPTIONS, HLSL_OPTIONS)
        )
        return cls(json.loads(reflection), metal, hlsl)

    def named(self, kind):
        """Its "inputs", "outputs" or "textures", by name."""
        return {one["name"]: one for one in self.reflection.get(kind, [])}

    @property
    def block(self):
        (block,) = self.reflection["ubos"]
        return block | {"type": self.reflection["types"][block["type"]]}


def compiled(folder, flag_lists, sources=SOURCES):
    """{flags: (vertex, fragment)}. Many variants share a stage's SPIR-V, which is translated only once."""
    for name, text in sources.items():
        (folder / name).write_text(text)
    names = {flags: (f"{number}.vert", f"{number}.frag") for number, flags in enumerate(flag_lists)}
    for flags, pair in names.items():
        head = "#version 310 es\n" + "".join(f"#define TERRAIN_{flag}\n" for flag in ("SPIRV", *flags))
        for name in pair:
            (folder / name).write_text(f'{head}#include "terrain.{name[-4:]}"\n')
    files = [name for pair in names.values() for name in pair]
    for first in range(0, len(files), 1000):  # Windows limits a command's length
        run(folder, "glslc", "-c", *files[first : first + 1000])
    stages = {}

    def stage(name):
        path = folder / f"{name}.spv"
        code = path.read_bytes()
        if code not in stages:
            stages[code] = Stage.translated(path)
        return stages[code]

    return {flags: tuple(map(stage, pair)) for flags, pair in names.items()}


def members(text, struct):
    """The declarations in a struct or constant buffer of Metal or HLSL, in order."""
    body = re.search(rf"^(?:struct|cbuffer) {struct}\b.*\n{{\n([^}}]*)}}", text, re.MULTILINE)[1]
    return [line.strip() for line in body.splitlines()]


def disagreements(vertex, fragment):
    """The parts of the interface in which the two stages differ."""
    # Metal links by location, and leaves out what a fragment does not read. Only the reader says "flat".
    metal_written = set(members(vertex.metal, "main0_out"))
    metal_read = {line.replace(", flat]]", "]]") for line in members(fragment.metal, "main0_in")}
    # Direct3D links by order too. The position comes last, and the fragment does not read it.
    *hlsl_written, _ = members(vertex.hlsl, "SPIRV_Cross_Output")
    metal_blocks = [members(stage.metal, "TerrainUniforms") for stage in (vertex, fragment)]
    hlsl_blocks = [
        [re.sub(r" _\d+_", " ", line) for line in members(stage.hlsl, "TerrainUniforms")]
        for stage in (vertex, fragment)
    ]
    textures = fragment.named("textures")
    agrees = {
        "SPIR-V varyings": vertex.named("outputs") == fragment.named("inputs"),
        "Metal varyings": metal_read <= metal_written,
        "HLSL varyings": hlsl_written == members(fragment.hlsl, "SPIRV_Cross_Input"),
        "SPIR-V block": vertex.block == fragment.block,
        "Metal block": metal_blocks[0] == metal_blocks[1],
        "HLSL block": hlsl_blocks[0] == hlsl_blocks[1],
        "textures": all(textures[name] == one for name, one in vertex.named("textures").items()),
    }
    return {part for part, same in agrees.items() if not same}


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    flag_lists = dict.fromkeys(tuple(flags) for _, flags in variants())
    return compiled(tmp_path_factory.mktemp("spirv"), flag_lists)


def test_the_two_stages_of_every_variant_agree(programs):
    assert len(programs) > 1400
    for flags, stages in programs.items():
        assert disagreements(*stages) == set(), flags


VARYINGS = {"SPIR-V varyings", "Metal varyings", "HLSL varyings"}
BLOCKS = {"SPIR-V block", "Metal block", "HLSL block"}
FAULTS = {
    "crossed": ({"VARYING(3)": "VARYING(4)", "VARYING(4)": "VARYING(3)"}, VARYINGS),
    "renamed": ({"v_haze_fade": "v_haze"}, VARYINGS),
    "retyped": ({"vec4 v_light_far_uv": "vec2 v_light_far_uv", "v_light_far_uv.zw": "vec2(0.0)"}, VARYINGS),
    "shifted": ({"u_morph[8]": "u_morph[7]"}, BLOCKS),
    "rebound": ({"SAMPLER(0,": "SAMPLER(15,"}, {"textures"}),
}


@pytest.mark.parametrize(("edits", "expected"), FAULTS.values(), ids=FAULTS)
def test_a_fault_in_one_stage_is_found(tmp_path, edits, expected):
    faulty = re.sub("|".join(map(re.escape, edits)), lambda old: edits[old[0]], SOURCES["terrain.frag"])
    (stages,) = compiled(tmp_path, [("HEIGHT_MIPS", "LIGHT")], SOURCES | {"terrain.frag": faulty}).values()
    assert disagreements(*stages) == expected


def test_the_compiler_makes_up_no_location(tmp_path):
    loose = SOURCES["terrain.vert"].replace("layout(location = number) IN_OR_OUT", "IN_OR_OUT")
    with pytest.raises(AssertionError, match="SPIR-V requires location"):
        compiled(tmp_path, [()], SOURCES | {"terrain.vert": loose})


def test_every_variant_has_the_block_of_the_manual(programs):
    rows = re.findall(r"(\d+) \| `(u_\w+)` \| ((?:float|int|i?vec\d|mat4)\S*)", MANUAL)
    documented = {name: (int(offset), kind) for offset, name, kind in rows}
    size = int(re.search(r"`TerrainUniforms` is (\d+) bytes", MANUAL)[1])
    for vertex, _ in programs.values():
        block = vertex.block
        assert (block["block_size"], block["set"], block["binding"]) == (size, 0, 0)
        assert documented == {
            one["name"]: (one["offset"], one["type"] + str(one.get("array", "")))
            for one in block["type"]["members"]
        }


def test_every_variant_has_the_attributes_of_the_manual(programs):
    rows = re.findall(r"\| (\d) \| `(a_\w+)` \| `\w+_UINT` \| `u[a-z]+(\d)`", MANUAL)
    documented = {name: (int(location), f"uvec{length}") for location, name, length in rows}
    for flags, (vertex, _) in programs.items():
        found = {name: (one["location"], one["type"]) for name, one in vertex.named("inputs").items()}
        if {"HEIGHT_MIPS", "HEIGHT_SHEET"} & set(flags):
            assert found.keys() == {"a_grid", "a_lod"} and found.items() < documented.items()
        else:
            assert found == documented


def test_textures_have_the_bindings_of_the_manual_and_slots_of_their_own(programs):
    rows = re.findall(r"^\| (\d+) \| ([^|]*)", MANUAL.partition("## Textures")[2], re.MULTILINE)
    documented = {name: int(binding) for binding, names in rows for name in re.findall(r"u_\w+", names)}
    seen = set()
    for _, fragment in programs.values():
        slots = []
        for name, texture in fragment.named("textures").items():
            binding, (length,) = documented[name], texture.get("array", [1])
            assert (texture["set"], texture["binding"]) == (1, binding)
            assert re.search(rf" {name}(\[\d\])? : register\(t{binding}\)", fragment.hlsl)
            assert f" {name}" not in fragment.metal or f" {name} [[texture({binding})]]" in fragment.metal
            slots += range(binding, binding + length)
            seen.add(name)
        assert len(set(slots)) == len(slots) and max(slots) < 16
    assert seen == documented.keys()
