"""What a fitted recogniser holds of each of its objects."""

from collections import Counter, defaultdict
from typing import Any

from skviews.recognizer import ViewRecognizer


def list_contents(model: ViewRecognizer) -> list[dict[str, Any]]:
    """Give a record for each object, in the order of `classes_`."""
    views, meshes = model.views_, model._catalogue.mesh_objects
    n_photos = Counter(views.labels.tolist())
    n_posed = Counter(views.labels[views.is_posed].tolist())
    alike = defaultdict(list)
    for first, second in model.confusable_:
        alike[first].append(second)
        alike[second].append(first)
    records = []
    for label in model.classes_.tolist():
        mesh = meshes.get(label)
        records.append(
            {
                "label": label,
                "mesh": mesh is not None,
                "size": _size(mesh.model) if mesh else None,
                "rendered_views": mesh.n_rendered if mesh else 0,
                "photos": len(mesh.photos) if mesh else n_photos[label],
                "photos_with_viewpoints": len(mesh.photos) if mesh else n_posed[label],
                "symmetry": _symmetry(*mesh.model.symmetries) if mesh else None,
                "looks_like": sorted(alike[label]),
            }
        )
    return records


def _size(mesh: Any) -> list[float]:
    vertices = mesh.shape.vertices
    sides = (vertices.max(axis=0) - vertices.min(axis=0)) * mesh.radius
    return [float(f"{side:.4g}") for side in sides]


def _symmetry(rotations: Any, axes: Any) -> str:
    if len(axes):
        return "spherical" if len(axes) > 1 else "round about an axis"
    return f"{len(rotations)} poses alike" if len(rotations) > 1 else "none"
