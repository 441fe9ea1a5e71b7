"""The terrain as one object among others in a three.js scene."""

import numpy as np
import pytest

from cooker import open_package
from tests.support import cooked, write_project
from tests.viewer.three.stage import difference

pytestmark = pytest.mark.tools
VIEW = {"position": (10, 175, 0), "target": (55, 135, 25)}
# White ground at 0 m, 64 m across, with a wall 12 m high from x = 8 to 12. The baked sun is in the west.
YARD = """
[heightmap]
file = "height.png"
height_range = [0.0, 12.0]
[layout]
section_quads = 16
sections = 1
[[layers]]
name = "chalk"
texture = "white.png"
"""
SUN = "[lighting]\nsun_azimuth = 270.0\nsun_elevation = 25.0\n"
# From straight above, a pixel is an eighth of a metre. The view has x from 24 to 48, and so not the wall.
ABOVE = """
  const above = new THREE.OrthographicCamera(-12, 12, 6.75, -6.75, 1, 100);
  above.position.set(36, 30, 40);
  above.up.set(0, 0, -1);
  above.lookAt(36, 0, 40);
  const { scene, terrain, sun, sky } = stage;
  sun.target.position.set(32, 0, 40);
  sun.position.set(32 - 60, 60 * Math.tan((25 * Math.PI) / 180), 40);
"""


def at(picture, x, z=40):
    return picture.rgb[round(54 + 8 * (z - 40)), round(8 * (x - 24))]


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    def cook(text, platform="web"):
        height = np.zeros((65, 65), np.uint16)
        height[:, 8:13] = 65535
        white = np.full((8, 8, 3), 255, np.uint8)
        project = write_project(tmp_path_factory.mktemp("yard"), text, height=height, white=white)
        return cooked(project, platform, f"platforms.{platform}.compression=deflate")

    return {"unlit": cook(YARD), "baked": cook(YARD + SUN), "pc": cook(YARD, "pc")}


@pytest.mark.parametrize("name", ["unlit", "pc"])
def test_it_takes_shadows_and_casts_them_from_out_of_view(stage, yard, name):
    stage.open(yard[name])
    script = """
      renderer.shadowMap.enabled = sun.castShadow = true;
      Object.assign(sun.shadow.camera, { left: -40, right: 40, top: 40, bottom: -40 });
      sun.shadow.normalBias = 0.02;
      const post = new THREE.Mesh(new THREE.BoxGeometry(1, 2, 2), new THREE.MeshBasicMaterial());
      post.position.set(42, 1, 44);
      post.castShadow = true;
      scene.add(post);
      const taken = await settled(above);
      terrain.traverse((one) => (one.castShadow = true));
      const cast = await settled(above);
      sun.shadow.autoUpdate = false;
      const kept = await settled(above);
      terrain.receiveShadow = false;
      return [taken, cast, kept, await settled(above)];"""
    taken, cast, kept, ignored = stage.run(ABOVE + script)
    lit = at(taken, 45)
    assert (at(taken, 45, 44) < lit - 40).all() and (at(taken, 30) == lit).all()
    # The wall's shadow ends at 12 + 12 / tan(25°) = 37.7 m.
    assert (at(cast, 37) < lit - 40).all() and (at(cast, 38.5) == lit).all()
    assert cast.calls <= kept.calls + 1 + 16  # the post and each component, once
    assert difference(cast, kept) == 0 and kept.calls == kept.info["drawCalls"] + 1 < cast.calls
    assert (at(ignored, 45, 44) == lit).all() and (at(ignored, 30) == lit).all()


def test_it_casts_for_a_point_light_and_in_the_cascades_of_a_sun_light(stage, yard):
    stage.open(yard["unlit"])
    script = """
      const { SunLight } = await import("three/addons/lights/SunLight.js");
      const [lamp, wide] = [new THREE.PointLight(0xffffff, 3, 0, 0), new SunLight(0xffffff, 3)];
      lamp.position.set(0, 18, 40);
      wide.position.subVectors(sun.position, sun.target.position);
      renderer.shadowMap.enabled = lamp.castShadow = wide.castShadow = terrain.castShadow = true;
      scene.remove(sun).add(lamp);
      const near = await settled(above);
      scene.remove(lamp).add(wide);
      lamp.dispose();
      return [near, await settled(above)];"""
    for picture in stage.run(ABOVE + script):
        assert (at(picture, 35) < at(picture, 39) - 30).all()


def test_baked_shadows_are_only_for_a_light_in_the_baked_suns_place(stage, yard):
    stage.open(yard["baked"])
    script = """
      const aligned = await settled(above);
      sun.position.z += 30;
      return [aligned, picture(above), terrain.sunAt(30, 0.5, 40), terrain.sunAt(46, 0.5, 40)];"""
    aligned, turned, *in_sun = stage.run(ABOVE + script)
    assert (at(aligned, 30) < at(aligned, 46) - 40).all() and in_sun == [0, 1]
    assert np.abs(at(turned, 30) - at(turned, 46)).max() < 15


def test_it_is_lit_fogged_and_encoded_as_a_lambert_material_is(stage, yard):
    script = """
      const tint = new THREE.Color(0.6, 0.3, 0.1);
      await open(address, { onMaterial: (material) => material.color.copy(tint) });
      ABOVE
      const plate = new THREE.Mesh(new THREE.PlaneGeometry(24, 6), new THREE.MeshLambertMaterial());
      plate.material.color.copy(tint);
      plate.rotateX(-Math.PI / 2).position.set(36, 0.001, 43);
      const lamp = new THREE.PointLight(0x4080ff, 200);
      lamp.position.set(36, 5, 40);
      const texels = new Uint8Array(4 * 64 * 32).map((_, n) => [20, 60, 250, 255][n % 4]);
      const blue = new THREE.DataTexture(texels, 64, 32);
      Object.assign(blue, { mapping: THREE.EquirectangularReflectionMapping, needsUpdate: true });
      const changes = [
        () => scene.add(plate),
        () => Object.assign(scene.add(lamp), { fog: new THREE.Fog(0x20ff80, 10, 90), environment: blue }),
        () => Object.assign(renderer, { toneMapping: THREE.AgXToneMapping, outputColorSpace: "srgb-linear" }),
      ];
      await terrain.settle(above);
      return changes.map((change) => (change(), picture(above)));"""
    pictures = stage.run(script.replace("ABOVE", ABOVE), address=yard["unlit"])
    for picture in pictures:
        ground, plate = picture.rgb[14:52], picture.rgb[56:94][::-1]
        assert np.abs(ground - plate).max() <= 2
    assert min(map(difference, pictures, pictures[1:])) > 10


def test_a_shader_hook_of_the_games_is_kept(stage, yard):
    script = """
      const redden = (shader) => (shader.fragmentShader = shader.fragmentShader.replace(
        "#include <opaque_fragment>", "outgoingLight = vec3(ground.color.r, 0.0, 0.0);\\n$&"));
      await open(address, { onMaterial: (material) => (material.onBeforeCompile = redden) });
      return settled(aim([40, 9, 40], [41, 0, 40]));"""
    assert np.abs(stage.run(script, address=yard["unlit"]).rgb - (255, 0, 0)).max() <= 2


@pytest.mark.parametrize("tilt", [0, 0.3])
def test_drawing_look_ups_and_rays_follow_its_transform(stage, web_level, tilt):
    script = """
      const { scene, terrain, sun, sky } = stage;
      const ask = (x, z) => [terrain.materialAt(x, z), terrain.isHoleAt(x, z), terrain.mapAt("near", x, z)];
      const caster = new THREE.Raycaster();
      const hits = () => [-0.2, 0, 0.2].map((x) => {
        caster.setFromCamera(new THREE.Vector2(x, -0.1), camera);
        const [hit, ...others] = caster.intersectObjects(scene.children);
        const { point, distance, material, object } = hit;
        const clearance = point.y - terrain.heightAt(point.x, point.z);
        const answers = [material, ...ask(point.x, point.z), terrain.sunAt(...point)];
        const isAlone = !others.length && object === terrain;
        return { local: [...terrain.worldToLocal(point.clone())], distance, clearance, answers, isAlone };
      });
      const before = [await settled(aim(position, target)), hits()];
      const rig = new THREE.Group().add(terrain, sun, sun.target);
      rig.position.set(4e5, -300, -2e5);
      rig.rotation.set(tilt, 2, 0);
      rig.scale.setScalar(3);
      scene.add(rig).updateMatrixWorld();
      sky.position.transformDirection(rig.matrixWorld);
      rig.localToWorld(camera.position);
      camera.quaternion.premultiply(rig.quaternion);
      const after = [await settled(), hits()];
      const { distance } = after[1][2];
      const counts = [[-9, -0.1], [-0.1, 0.1], [0.1, 1]].map(([from, to]) =>
        Object.assign(caster, { near: distance + from, far: distance + to }).intersectObject(terrain).length);
      return [before, after, counts];"""
    stage.open(web_level())
    (still, hits), (moved, moved_hits), counts = stage.run(script, tilt=tilt, **VIEW)
    assert still.background.mean() < 0.9 and difference(still, moved) < 0.2
    assert (still.calls, still.triangles) == (moved.calls, moved.triangles) and counts == [0, 1, 0]
    with open_package(web_level()) as package:
        for hit, moved_hit in zip(hits, moved_hits, strict=True):
            x, y, z = hit["local"]
            assert y == pytest.approx(package.ground_height(x, z, 0), abs=0.03)
            assert moved_hit["local"] == pytest.approx(hit["local"], abs=1e-4)
            assert moved_hit["distance"] == pytest.approx(3 * hit["distance"])
            assert moved_hit["answers"] == pytest.approx(hit["answers"], abs=1e-4)
            assert abs(moved_hit["clearance"]) < 1e-4 and moved_hit["isAlone"]


def test_ground_is_held_around_a_followed_object(stage, web_level):
    script = """
      const [{ terrain }, walker] = [stage, new THREE.Object3D()];
      walker.position.set(60, 0, 10);
      await settled(aim([9000, 200, 0], [9001, 200, 0]));
      const unknown = terrain.materialAt(60, 10) ?? "unknown";
      terrain.followed.push(walker);
      await settled();
      return [unknown, terrain.materialAt(60, 10), terrain.heightAt(60, 10)];"""
    stage.open(web_level())
    unknown, material, height = stage.run(script)
    with open_package(web_level()) as package:
        assert unknown == "unknown" and isinstance(material, str)
        assert height == pytest.approx(package.ground_height(60, 10, 0), abs=1e-3)


def test_unculled_it_shows_in_another_camera_and_it_keeps_to_its_layers(stage, web_level):
    script = """
      const mirror = aim(position, target).clone();
      const planned = await settled();
      camera.rotateY(Math.PI);
      await settled();
      const culled = picture(mirror);
      stage.terrain.frustumCulled = false;
      await settled();
      const unculled = picture(mirror);
      stage.terrain.layers.set(3);
      await settled();
      return [planned, culled, unculled, picture(mirror)];"""
    stage.open(web_level())
    planned, culled, unculled, hidden = stage.run(script, **VIEW)
    assert difference(planned, unculled) == 0 and difference(planned, culled) > 10 and hidden.calls == 0


def test_dispose_frees_all_and_a_lost_context_is_outlasted(stage, web_level):
    script = """
      const held = () => [uploadedBytes(), stage.vertexArrays, renderer.info.programs.length,
        renderer.info.memory.textures, renderer.info.memory.geometries];
      const before = held();
      await open(address);
      await settled(aim([100, 160, 40], [0, 140, 0]));
      const first = await settled(aim(position, target));
      const during = held();
      stage.terrain.dispose();
      const after = held();
      const refusal = await settled().catch((error) => error.message);

      await open(address);
      await settled();
      const switcher = renderer.getContext().getExtension("WEBGL_lose_context");
      const next = (name) => new Promise((resolve) =>
        renderer.domElement.addEventListener(name, () => setTimeout(resolve), { once: true }));
      await Promise.all([next("webglcontextlost"), switcher.loseContext()]);
      stage.terrain.update(camera);
      renderer.getContext().getError();
      await Promise.all([next("webglcontextrestored"), switcher.restoreContext()]);
      return [before, during, after, refusal, first, await settled()];"""
    before, during, after, refusal, first, restored = stage.run(script, address=web_level(), **VIEW)
    assert after == before and (np.array(during) > before).all() and "disposed" in refusal
    assert first.background.mean() < 0.9 and difference(first, restored) < 0.2
    stage.preview.complaints[:] = [one for one in stage.preview.complaints if "CONTEXT_LOST" not in one]
