"""The search for known objects in a cluttered scene, in three ever closer looks.

``proposing`` slides whitened templates over the scene, and gives `Hypotheses`.
``aligning`` bends a sketch of each onto the scene's edges. ``verifying`` synthesises
the best few by LCV and compares them pixel by pixel, which makes each a `Sighting`.

Start at ``locator``. It has ``search`` run the three looks, and ``claims`` turn rival
sightings into `Detection` objects. Points are complex throughout: x + iy, y down.
"""
