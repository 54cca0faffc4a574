"""Models in the formats of cdec, Joshua, Moses and Travatar."""
