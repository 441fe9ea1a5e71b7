"""What the images beside a heightmap are for, by the names that terrain tools and texture packs give them."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from cooker.findings import CookError
from cooker.sources import images
from cooker.sources.names import name_words
from cooker.terrain.layout import Pair

FolderImages = dict[str, list[Path]]  # by role

_PICTURES = {".png", ".tif", ".tiff", ".tga", ".jpg", ".jpeg", ".dds", ".bmp", ".webp", ".exr"}
_MASK_FOLDERS = {"masks", "splatmaps"}
_TEXTURE_FOLDERS = {"textures", "materials"}
_PACK_DEPTH = 2  # as in textures/rock_face_4k/textures/


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The first role with a word in the name wins. A packed map, such as rock_alb_ht or rock_nrm_rgh, thus has
# the role of what its red, green and blue hold.
_ROLE_WORDS = {
    "holes": _words("hole holes visibility"),
    "mask": _words(
        "mask masks maskmap splat splatmap splatmaps weight weights weightmap alphamap idmap colorid colourid"
    ),
    "normal": _words(
        "normal normals normalmap normalgl normaldx nrm nrml nor norm nml nmap nohq ddn ddna normalheight"
    ),
    "color_map": _words("satellite sat ortho orthophoto colormap colourmap imagery"),
    "texture": _words(
        "albedo alb diffuse diff dif diffspec diffusespecular color colour col basecolor basecolour basemap"
        " maintex albedotransparency"
    ),
    "other": _words(
        "height heightmap heightfield ht elevation dem displacement disp bump flow slope curvature cavity"
        " ao occlusion ambientocclusion light lightmap shadow roughness rgh gloss glossiness smoothness"
        " specular spec reflection refl metallic metalness opacity translucency emission emissive fuzz"
        " orm ord ordp arm rma mra mrao preview screenshot thumbnail thumb"
    ),
}
# These make a mask of all but a texture or a normal map, such as rock_albedo_alpha.
_WEAK_MASK_WORDS = _words("alpha id ids materialid biome biomes biomemap landcover")
_ALL_ROLE_WORDS = _WEAK_MASK_WORDS.union(*_ROLE_WORDS.values())
# These count only at the end of a name: rough_rock_diff is a texture, and rock_rough is not.
_LAST_WORDS = {
    "normal": _words("n nm no nh nr nmo nho"),
    "texture": _words("d c bc b co ca bcr bch"),
    "other": _words("h r m s e dp rough metal"),
}
_FILLER = _words("t tex texture textures layer map packed gl dx ogl opengl directx png jpg tif exr")
_RESOLUTION = re.compile(r"(?<![^\W_])(\d{1,2}k|512|1024|2048|4096|8192)(?![^\W_])", re.IGNORECASE)
_SPLIT_WORDS = {
    "base color",
    "color id",
    "colour id",
    "base colour",
    "base map",
    "main tex",
    "ambient occlusion",
    "albedo transparency",
}


def subject(path: Path) -> str:
    """What is left of a name without its role: "grass" of T_Grass_Mask.png."""
    words = telling_words(path)
    if len(words) > 1 and any(words[-1] in marks for marks in _LAST_WORDS.values()):
        words.pop()
    words = [word for word in words if word not in _ALL_ROLE_WORDS]
    return "_".join(words) if not all(word.isdigit() for word in words) else path.stem.lower()


def names_no_subject(path: Path) -> bool:
    """Whether a name has only a role and a number, as splat2.png has."""
    return all(word.rstrip("0123456789") in {"", *_ALL_ROLE_WORDS} for word in telling_words(path))


def covers_ground(size: Pair, heightmap_size: Pair) -> bool:
    """Whether an image has a pixel for each vertex, or for each quad."""
    return all(abs(own - side) <= 1 for own, side in zip(size, heightmap_size, strict=True))


def sort_images(folder: Path, heightmap: Path, taken: set[Path], size: Pair) -> FolderImages:
    """The pictures in and under `folder`. An "unnamed" one is in colour, and its name gives no role."""
    found: FolderImages = {role: [] for role in (*_ROLE_WORDS, "unnamed")}
    for path in _pictures(folder):
        if path not in taken and path.stem != heightmap.stem:
            try:
                found[_role(path, path.relative_to(folder), size)].append(path)
            except CookError:
                found["other"].append(path)
    materials = {(path.parent, subject(path)) for path in found["texture"] + found["normal"]}
    for path in list(found["mask"]):
        if (path.parent, subject(path)) in materials and _is_surface_map(path):
            found["mask"].remove(path)
            found["other"].append(path)
    return found


def _is_surface_map(path: Path) -> bool:
    """Whether a material's image is named as Unity's mask map is, or as a roughness such as T_Rock_R."""
    return "maskmap" in "".join(name_words(path)) or _named_role(path) == "other"


def _pictures(folder: Path) -> Iterator[Path]:
    """Those in the folder itself, in its folders of masks and textures, and in unpacked texture packs."""
    yield from _pictures_within(folder, 0)
    for child in sorted(one for one in folder.iterdir() if one.is_dir() and not one.name.startswith(".")):
        if child.name.lower() in {"layers", *_MASK_FOLDERS, *_TEXTURE_FOLDERS}:
            yield from _pictures_within(child, _PACK_DEPTH if child.name.lower() in _TEXTURE_FOLDERS else 0)
        elif _RESOLUTION.search(child.name):
            pack = list(_pictures_within(child, 1))
            subjects = {subject(path) for path in pack if _named_role(path) == "texture"}
            for path in pack:
                role = _named_role(path)
                if role in ("texture", "normal") or (role == "other" and subject(path) in subjects):
                    yield path


def _pictures_within(folder: Path, depth: int) -> Iterator[Path]:
    children = sorted(one for one in folder.iterdir() if not one.name.startswith("."))
    yield from (child for child in children if child.suffix.lower() in _PICTURES)
    for child in (child for child in children if depth and child.is_dir()):
        yield from _pictures_within(child, depth - 1)


def telling_words(path: Path) -> list[str]:
    """The words of a name, less its resolution and those that say nothing."""
    text = " ".join(name_words(path.with_name(_RESOLUTION.sub("_", path.stem) + path.suffix)))
    for split in _SPLIT_WORDS:
        text = re.sub(rf"\b{split}\b", split.replace(" ", ""), text)
    return [word for word in text.replace("or dp", "ordp").split() if word not in _FILLER]


def last_word(path: Path) -> str | None:
    """None for a name of one word, which is its subject."""
    words = telling_words(path)
    return words[-1] if len(words) > 1 else None


def _named_role(path: Path) -> str | None:
    words = telling_words(path)
    if ("color", "map") in pairwise(name_words(path)) and words == ["color"]:
        return "color_map"
    by_word = (role for role, marks in _ROLE_WORDS.items() if marks.intersection(words))
    by_last = (role for role, marks in _LAST_WORDS.items() if last_word(path) in marks)
    role = next(by_word, None) or next(by_last, None)
    return "mask" if role in (None, "other") and _WEAK_MASK_WORDS.intersection(words) else role


def _role(path: Path, relative: Path, size: Pair) -> str:
    header, role = images.read_image_header(path), _named_role(path)
    if role != "holes" and relative.parent.name.lower() in _MASK_FOLDERS:
        return "mask"
    is_grey = header.channels in ("l", "la")
    if role == "normal" and header.channels == "l":
        return "other"
    has_role_word = _ALL_ROLE_WORDS.intersection(telling_words(path))
    if is_grey and covers_ground(header.size, size) and not has_role_word and _is_shallow(path):
        return "mask"
    return role or ("other" if is_grey or path.suffix.lower() == ".exr" else "unnamed")


def _is_shallow(path: Path) -> bool:
    """Whether its numbers fit 8 bits, as those of a second heightmap would not."""
    return bool(images.load_image(path)[..., 0].max() <= 255)
