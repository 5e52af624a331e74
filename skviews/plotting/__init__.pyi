from ._detections import DetectionDisplay as DetectionDisplay
from ._lcv_correlation import CorrelationDisplay as CorrelationDisplay
from ._lcv_optimizers import OptimizerComparisonDisplay as OptimizerComparisonDisplay
from ._lcv_posterior import PosteriorDisplay as PosteriorDisplay
from ._lcv_slice import ObjectiveSliceDisplay as ObjectiveSliceDisplay
from ._lcv_synthesis import SynthesisDisplay as SynthesisDisplay
from ._recognition import RecognitionDisplay as RecognitionDisplay
from ._view_sphere import ViewSphereDisplay as ViewSphereDisplay
