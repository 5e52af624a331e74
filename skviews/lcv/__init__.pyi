from ._classifier import LCVTemplateClassifier as LCVTemplateClassifier
from ._geometry import COEFFICIENT_NAMES as COEFFICIENT_NAMES
from ._match import Match as Match
from ._objective import Objective as Objective
from ._pair import ViewPair as ViewPair
from ._posterior import Posterior as Posterior
from ._prior import LCVPrior as LCVPrior
