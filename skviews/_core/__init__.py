"""What the estimators share: pictures, viewpoints, triangles and parallel work."""
