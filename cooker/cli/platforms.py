"""`cooker platforms`."""

import click

from cooker.cli.output import json_option, print_json, say
from cooker.reports.text import columns


@click.command("platforms")
@click.argument("specs", nargs=-1, metavar="[PROFILE]...")
@json_option
def command(specs: tuple[str, ...], as_json: bool) -> None:
    """Show the built-in profiles, or your own with all that they inherit."""
    from cooker.project.profiles import built_in_platforms, load_profile

    profiles = [load_profile(spec, []) for spec in specs or built_in_platforms()]
    if as_json:
        print_json({"platforms": profiles})
        return
    rows = [
        [
            one.name,
            f"vertex {one.geometry}",
            f"{one.index_bits}-bit",
            one.material,
            "any" if one.material == "splats" else str(one.max_layers),
            one.color_format,
            str(one.max_texture_size),
            ", ".join(f"{name} (bias {device.lod_bias})" for name, device in one.devices.items()),
        ]
        for one in profiles
    ]
    say(
        *columns(
            [
                ["platform", "geometry", "indices", "material", "layers", "colour", "largest", "devices"],
                *rows,
            ],
            left=8,
        )
    )
