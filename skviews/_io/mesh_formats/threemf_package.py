"""The XML models and other members of a 3MF archive."""

import io
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from zipfile import BadZipFile, ZipFile

from skviews._io.mesh_checks import MAX_FILE_BYTES

_KNOWN_EXTENSIONS = ("/core/", "/material/", "/production/")
#: How PrusaSlicer and Bambu Studio mark, in their own members, what is not material.
_SLICER_VOLUME = re.compile(
    rb'"volume_type"\s+value="(?!ModelPart)\w+"|subtype="negative_part"'
)


class Package:
    """An open archive. Each model is parsed once, when it is used."""

    def __init__(self, file: Path) -> None:
        try:
            self._archive = ZipFile(io.BytesIO(file.read_bytes()))
        except BadZipFile:
            raise ValueError("it is cut short, or is not 3MF.") from None
        self.file = file
        self._members = {m.filename.lower(): m for m in self._archive.infolist()}
        self._models: dict[str, Element] = {}
        self._resources: dict[tuple[str, str], Element] = {}
        if sum(member.file_size for member in self._members.values()) > MAX_FILE_BYTES:
            raise ValueError("it unpacks to over the limit of 1 GiB.")
        settings = (name for name in self._members if name.endswith(".config"))
        if any(_SLICER_VOLUME.search(self.read(name)) for name in settings):
            raise ValueError(
                "it is a slicer's project with negative or modifier volumes. Export "
                "the part from it as STL."
            )

    def read(self, path: str) -> bytes:
        """Give a member's content."""
        for name in (path, unquote(path)):
            if member := self._members.get(name.lstrip("/").lower()):
                return self._archive.read(member)
        raise FileNotFoundError(f"its member {path} is missing.")

    def root_path(self) -> str:
        """Give the path of the model that lists what is to be built."""
        for relation in ElementTree.fromstring(self.read("_rels/.rels")):
            if relation.get("Type", "").endswith("/3dmodel"):
                return relation.attrib["Target"]
        raise ValueError("it names no model.")

    def model(self, path: str) -> Element:
        """Give a model's root element."""
        if path not in self._models:
            events: Any = ElementTree.iterparse(
                io.BytesIO(self.read(path)), ["start-ns"]
            )
            namespaces = dict(namespace for _, namespace in events)
            model = self._models[path] = events.root
            for prefix in model.get("requiredextensions", "").split():
                name = namespaces.get(prefix, prefix)
                if not any(known in name for known in _KNOWN_EXTENSIONS):
                    raise ValueError(f"it requires the extension {name}; export STL.")
            for resource in model.iterfind("{*}resources/*[@id]"):
                self._resources[path, resource.attrib["id"]] = resource
        return self._models[path]

    def resource(self, path: str, identifier: str) -> Element:
        """Give an object, a texture or a group of properties."""
        self.model(path)
        if (path, identifier) not in self._resources:
            raise ValueError(f"it refers to a missing resource {identifier}.")
        return self._resources[path, identifier]
