from . import datasets as datasets
from . import geometry as geometry
from . import lcv as lcv
from . import metrics as metrics
from . import model_selection as model_selection
from . import plotting as plotting
from .classifiers import LocalRidgeClassifier as LocalRidgeClassifier
from .classifiers import OneVsRestSVC as OneVsRestSVC
from .classifiers import ThresholdVoteClassifier as ThresholdVoteClassifier
from .features import ObjectCropper as ObjectCropper
from .features import OrientedFilterFeatures as OrientedFilterFeatures
from .features import ViewDescriptor as ViewDescriptor
from .lcv import LCVTemplateClassifier as LCVTemplateClassifier
from .recognizer import Detection as Detection
from .recognizer import ViewRecognizer as ViewRecognizer

__version__: str
