"""The highway GCN of Rahimi, Cohn and Baldwin 2018, and GCN-LP, the same network without text.

``network`` is the model, ``labels`` its pseudo-likelihood input, ``training`` and ``locator`` its
use.
"""

from engine.users.models.gcn.locator import load
from engine.users.models.gcn.training import fit

__all__ = ["fit", "load"]
