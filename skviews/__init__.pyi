from . import datasets as datasets
from . import metrics as metrics
from . import plotting as plotting

__version__: str
