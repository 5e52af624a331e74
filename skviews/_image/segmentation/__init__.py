"""The steps by which `skviews._image.foreground` tells an object from its background.

Pictures are C-contiguous float32 planes ``(c, h, w)``, with levels in 0..255.
"""
