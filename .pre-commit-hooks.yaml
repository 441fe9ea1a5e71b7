- id: cooker-validate
  name: Validate terrains
  description: Refuses a commit that leaves a terrain unable to cook for one of its platforms.
  entry: cooker validate
  language: python
  # A changed or deleted mask can break a project that did not change, so it takes folders and always runs.
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"  # the first with these names for stages
  args: ["."]
