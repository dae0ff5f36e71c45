"""Makes a Program from a Source: toolchains, mirrors, confinement and the cache."""
