from ._recognizer import ViewRecognizer as ViewRecognizer
