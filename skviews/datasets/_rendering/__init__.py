"""From meshes and viewpoints to pictures; `views.render_views` is the way in."""
