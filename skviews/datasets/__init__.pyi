from ._mesh_files import load_meshes as load_meshes
from ._rendering.views import render_views as render_views
from ._sphere import view_sphere as view_sphere
