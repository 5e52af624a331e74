from ._local_ridge import LocalRidgeClassifier as LocalRidgeClassifier
from ._svc import OneVsRestSVC as OneVsRestSVC
from ._vote import ThresholdVoteClassifier as ThresholdVoteClassifier
