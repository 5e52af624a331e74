"""Which point of one basis view is which of the other."""
