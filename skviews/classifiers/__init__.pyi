from ._svc import OneVsRestSVC as OneVsRestSVC
from ._vote import ThresholdVoteClassifier as ThresholdVoteClassifier
