"""`locate` and `refine_pose`: known objects among others, as `Detection`s."""
