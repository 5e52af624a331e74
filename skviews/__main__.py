"""``python -m skviews``."""

from skviews._cli import main

if __name__ == "__main__":
    raise SystemExit(main())
