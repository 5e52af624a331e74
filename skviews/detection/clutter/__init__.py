"""Known objects in clutter: scan, compare, refine, and suppress."""
