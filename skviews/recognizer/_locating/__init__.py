"""The search for known objects in a cluttered scene, in three ever closer looks.

``proposing`` slides whitened templates over the scene, ``aligning`` bends a sketch of
each proposed view onto the scene's edges, and ``verifying`` synthesises the best few by
LCV and compares them pixel by pixel. ``locator`` runs the three, and ``detection``
settles their rival claims.
"""
