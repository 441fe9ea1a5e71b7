- id: cooker-validate
  name: Validate terrains
  description: Refuses a commit that leaves a terrain unable to cook for one of its platforms.
  entry: cooker validate
  language: python
  # A changed mask or texture can break a project that did not change, so the hook takes folders, not files.
  pass_filenames: false
  args: ["."]
  files: '(?i)\.(toml|png|tiff?|exr|r8|r16|r32|raw|pgm|asc|hgt|tga|jpe?g|dds|bmp|json|prj)$'
