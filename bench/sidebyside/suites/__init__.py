"""One file a suite. Each has CASES: by name, a function that makes the inputs and describes the case."""

from collections.abc import Callable, Mapping

from ..case import Case
from ..lab import Lab
from . import clone, cluster, compressed, cores, dropin, library, merge, split, stores, wide

SUITES: dict[str, Mapping[str, Callable[[Lab], Case]]] = {
    "split": split.CASES,
    "merge": merge.CASES,
    "compressed": compressed.CASES,
    "cores": cores.CASES,
    "stores": stores.CASES,
    "dropin": dropin.CASES,
    "cluster": cluster.CASES,
    "library": library.CASES,
    "clone": clone.CASES,
    "wide": wide.CASES,
}
AT_SEVERAL_SIZES = {"wide"}
