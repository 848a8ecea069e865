"""Generates duet_client/api.py, the API's messages, from duet.proto. A source distribution already has it."""

import re
import tempfile
from importlib import resources
from pathlib import Path
from typing import Any

from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PROTO = "duet/v1/duet.proto"


class GenerateApi(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        protos, package = Path(self.root).parent, Path(self.root) / "duet_client"
        if (Path(self.root) / "PKG-INFO").exists():
            return
        with tempfile.TemporaryDirectory() as folder:
            includes = [f"-I{protos}", f"-I{resources.files('grpc_tools') / '_proto'}"]
            if protoc.main(["protoc", *includes, f"--python_out={folder}", f"--pyi_out={folder}", PROTO]) != 0:
                raise RuntimeError(f"{protos / PROTO} could not be compiled; build from a whole clone of Duet")
            for suffix in ("py", "pyi"):
                code = (Path(folder) / f"duet/v1/duet_pb2.{suffix}").read_text()
                # The code is a descriptor and calls that protobuf has had since 3.20. Without protoc's demand for a
                # runtime as new as itself, it installs beside data libraries that pin an older one.
                code = re.sub(r"(?m)^.*import runtime_version.*\n|^_runtime_version\.Validate\w+\([^)]*\)\n", "", code)
                # Pickle finds a message's class by its module's name.
                (package / f"api.{suffix}").write_text(code.replace("'duet.v1.duet_pb2'", "'duet_client.api'"))
