from ._cropper import ObjectCropper as ObjectCropper
from ._descriptor import ViewDescriptor as ViewDescriptor
from ._oriented_filters import OrientedFilterFeatures as OrientedFilterFeatures
