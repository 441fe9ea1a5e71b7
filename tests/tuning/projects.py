"""Seeded projects that differ in all that the model must know of, and their real figures."""

import numpy as np

import cooker
from tests.support import blob, hills, swatch, write_project

PLATFORMS = ("android", "pc", "gles2", "ios")
MATERIAL_KEYS = 'normal = "bumps.png"\nheight = "grey.png"\nroughness = "grey.png"\n'


def seeded_project(folder, seed):
    """Its file, and a platform. Screens are small, so that a small terrain has groups and streams."""
    rng = np.random.default_rng(seed)
    platform, layers = PLATFORMS[seed % 4], (3, 0, 3, 6, 2)[seed % 5]
    width, depth = rng.integers(200, 330, 2).tolist()
    quads, sections = ((31, 2), (16, 2), (32, 1))[seed % 3]
    images = {"height": hills(width, depth, seed), "grey": swatch((99,) * 3, 128)[..., 0]}
    images["bumps"] = swatch((128, 128, 240), 128)
    text = '[heightmap]\nfile = "height.png"\nfit = "pad"\nheight_range = [0, 300]\n'
    if rng.random() < 0.5:
        images["holes"] = np.zeros((depth - 1, width - 1), np.uint8)
        images["holes"][20:90, 30:100] = 255
        text += 'holes = "holes.png"\n'
    text += f"[layout]\nsection_quads = {quads}\nsections = {sections}\n"
    text += f"lod_distance = {rng.choice([1, 1, 2])}\n"
    text += f'[material]\nmask_blend = "alpha"\nfar_distance = {rng.choice([90, 200])}\n'
    text += "[lighting]\n" * (rng.random() < 0.6)
    text += '[[maps]]\nname = "tufts"\nrule = { slope = [0, 20] }\n' * (rng.random() < 0.3)
    for layer in range(layers):
        images[f"t{layer}"] = swatch(rng.integers(30, 220, 3), 128, layer)
        text += f'[[layers]]\nname = "layer{layer}"\ntexture = "t{layer}.png"\n'
        text += MATERIAL_KEYS * (rng.random() < 0.4)
        if layer:
            images[f"m{layer}"] = blob(width, depth, *rng.uniform(0.2, 0.8, 2) * (width, depth), 90)
            text += f'mask = "m{layer}.png"\n'
    text += f"[platforms.{platform}]\nmax_layers = 8\n"
    text += "groups = false\n" * (rng.random() < 0.2)
    for device in ["high"] if platform == "pc" else ["high", "low"]:
        text += f"devices.{device}.screen_height = 200\n"
    return write_project(folder, text, **images), platform


def figures_of(report):
    """Each budgeted figure of the worst device."""
    devices = report.devices.values()
    return {
        "package": report.package_bytes,
        "resident": max(device.resident_bytes for device in devices),
        "working_set": max(device.working_set_bytes for device in devices),
        "triangles": max(device.worst_view.triangles for device in devices),
        "draw_calls": max(device.worst_view.draw_calls for device in devices),
        "error_metres": max(device.max_error_metres for device in devices),
    }


def cook_report(project, platform, settings=None):
    """Of a real cook."""
    output = project.parent / "cooked"
    return cooker.cook(project, [platform], output, settings=settings, threads=1).packages[0]
