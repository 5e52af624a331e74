from . import datasets as datasets
from . import metrics as metrics

__version__: str
