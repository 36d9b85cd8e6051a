"""The enums, aliases and protocols that cuda.core's signatures use.

Every enum member is a string, and the plain string is accepted wherever the member is.
"""

from cuda.core import _lazy_exports

__all__, __getattr__, __dir__ = _lazy_exports(globals())
