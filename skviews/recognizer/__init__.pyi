from ._recognizer import ViewRecognizer as ViewRecognizer
from ._scenes.detection import Detection as Detection
