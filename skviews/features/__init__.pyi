from ._cropper import ObjectCropper as ObjectCropper
from ._oriented_filters import OrientedFilterFeatures as OrientedFilterFeatures
