"""What the estimators share: labels, viewpoints, compiled loops and parallel work."""
