from ._locating.detection import Detection as Detection
from ._recognizer import ViewRecognizer as ViewRecognizer
