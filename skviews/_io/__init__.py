"""Pictures, meshes and tables as users hand them over, read and checked."""
