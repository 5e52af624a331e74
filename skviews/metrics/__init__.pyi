from ._pose_errors import mspd as mspd
from ._pose_errors import mssd as mssd
from ._pose_recall import pose_recall as pose_recall
from ._viewpoints import angular_error as angular_error
from ._viewpoints import viewpoint_scorer as viewpoint_scorer
