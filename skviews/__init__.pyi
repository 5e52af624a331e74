from . import datasets as datasets
from . import metrics as metrics
from . import model_selection as model_selection
from . import plotting as plotting

__version__: str
