"""The path from a picture to a verified pose: propose, retrieve, refine and verify."""
