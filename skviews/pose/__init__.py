"""A mesh's symmetries, and the refinement of its pose against a picture."""
