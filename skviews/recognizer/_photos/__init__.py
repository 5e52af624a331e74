"""The part of a recogniser that learns from pictures: photos or renders."""
