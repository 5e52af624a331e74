"""Many views of many objects, and the search among them."""
