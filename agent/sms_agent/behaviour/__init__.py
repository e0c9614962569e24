"""The engine's stages that look beyond one text: accounts, block lists, limits, incidents and shadow mode."""
