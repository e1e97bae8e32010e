"""``fusion``: many kinds of evidence for each candidate place, weighed by one small network.

In reading order: ``links`` and ``embedding`` use no labels; ``places``, ``votes`` and ``ridge``
turn labels into ``evidence``; ``scorer`` weighs it; ``model`` has ``fit`` and ``load``.
"""
