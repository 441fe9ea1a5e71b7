"""The previewer: a page that draws a package with the runtime's shaders."""
