from ._view_sphere import ViewSphereDisplay as ViewSphereDisplay
