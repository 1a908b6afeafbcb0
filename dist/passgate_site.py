"""Makes Python import this version's code, even where a package was installed from the user's checkout.

passgate puts this file on PYTHONPATH as sitecustomize.py, so it applies to every Python that a version starts.
"""

import glob
import importlib.machinery
import importlib.util
import json
import os
import site
import sys
from urllib.parse import unquote, urlparse

HERE = os.path.dirname(os.path.realpath(__file__))
with open(os.path.join(HERE, "version.json"), encoding="utf-8") as file:
    VERSION = json.load(file)
ROOT, CHECKOUT = VERSION["root"], VERSION["checkout"]


def inside(path, folder):
    return (path + os.sep).startswith(folder + os.sep)


# Libraries can be in the checkout without being its code, as in its .venv. But /usr can hold the checkout too.
NAMED = [ROOT, sys.prefix, sys.base_prefix, VERSION.get("prefix"), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
LIBRARIES = [path for path in map(os.path.realpath, filter(None, NAMED)) if not inside(CHECKOUT, path)]


def moved(path):
    """Where a path of the checkout is in this version's copy. Any other path stays."""
    real = os.path.realpath(path)
    if not inside(real, CHECKOUT) or "site-packages" in real or any(inside(real, folder) for folder in LIBRARIES):
        return path
    return ROOT + real[len(CHECKOUT) :]


def installed_copies():
    """What `pip install .` copied out of the checkout: for each file, where it was put and which project it is from."""
    copies = {}
    for folder in sys.path:
        for record in glob.glob(os.path.join(glob.escape(folder), "*.dist-info", "direct_url.json")):
            try:
                with open(record, encoding="utf-8") as file:
                    origin = json.load(file)
                source = unquote(urlparse(origin["url"]).path)
                if origin["dir_info"].get("editable") or moved(source) == source:
                    continue
                with open(os.path.join(os.path.dirname(record), "RECORD"), encoding="utf-8") as file:
                    for line in file:
                        copies[os.path.join(folder, line.split(",")[0])] = (folder, moved(source))
            except (OSError, ValueError, KeyError):
                continue
    return copies


class OwnCode:
    """Asks the other finders, and turns what they find in the checkout, or copied from it, into this version's file."""

    def __init__(self):
        self.copies = installed_copies()

    def find_spec(self, name, path=None, target=None):
        later = [finder for finder in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(finder, "find_spec")]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec is None or not spec.has_location:
            if spec is not None and spec.submodule_search_locations:
                folders = list(spec.submodule_search_locations)
                if folders != [moved(folder) for folder in folders]:
                    spec.submodule_search_locations = [moved(folder) for folder in folders]
            return spec
        places = [moved(spec.origin)]
        if spec.origin in self.copies:
            folder, project = self.copies[spec.origin]
            places = [os.path.join(project, layout, os.path.relpath(spec.origin, folder)) for layout in ("", "src")]
        elif places == [spec.origin]:
            return spec
        for place in filter(os.path.exists, places):
            return importlib.util.spec_from_file_location(name, os.path.normpath(place))
        raise ModuleNotFoundError(
            f"{name} is installed from your checkout, and this version does not have it in the same place. "
            "Install each version's own with agent.setup, such as: pip install -e .",
            name=name,
        )


def use_own_packages():
    """A script such as uvicorn starts the Python that it was installed for, which must see what setup installed."""
    if VERSION.get("prefix") != os.path.realpath(sys.prefix):
        return
    before = list(sys.path)
    site.addsitedir(VERSION["packages"])
    sys.path[:] = [entry for entry in sys.path if entry not in before] + before


def run_the_hidden_one():
    """Python loads only the first sitecustomize on its path."""
    rest = [entry for entry in sys.path if os.path.realpath(entry) != HERE]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", rest)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


use_own_packages()
sys.path[:] = [moved(entry) for entry in sys.path]
sys.meta_path.insert(0, OwnCode())
run_the_hidden_one()
