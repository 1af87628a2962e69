"""The Sphinx extension and the build. Nothing here is public."""
