"""The limits of a terrain and of a package. docs/format.md states them for readers."""

MAX_SIDE = 32_769  # vertices, or a source's pixels
MAX_COMPONENTS = 262_144
MAX_LODS = 8
MAX_RINGS = 8  # of groups
MAX_GROUP_SECTIONS = 256  # a side: the grid numbers them in a byte
MAX_LAYERS = 64
MAX_MAPS = 64  # of the game's own
MAX_MAP_SIDE = 4096  # texels of one over a component
MAX_WASHES = 16  # a layer
MAX_CURVATURE_CELLS = 256  # that a rule looks around a vertex
MAX_PHYSICAL_MATERIALS = 127  # PhysX gives a material 7 bits, and the last number means a hole
MAX_TEXTURE_SIDE = 16_384
MAX_COMPONENT_QUADS = 4096  # a side, that a cook makes
MAX_MESH_QUADS = 2048  # a side of the finest LOD that it stores
MAX_IMAGE_BYTES = 64 << 20  # the largest level of a texture or map that a cook makes
MAX_16_BIT_VERTICES = 65_535  # index 65535 restarts the primitive in WebGL 2, and glTF forbids it
MAX_ROW_BYTES = 1024  # of any table, in any version of the format
MAX_NAME_BYTES = 63  # of UTF-8; a package stores a zero after them

WEIGHT_CHANNELS = 4  # layers in one weight texture
MAX_SLOTS = 16  # channels over all of a component's weight textures
NO_LAYER = 255  # in a slot that is empty
