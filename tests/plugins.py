"""A tiny plug-in: a module and its dist-info folder, on this process's path and its children's."""

import os
import sys
import textwrap


def install_plugin(folder, monkeypatch, group, name, target, code):
    """`target` is the entry point's "module:Class", and `code` is that module's text."""
    module = target.partition(":")[0]
    metadata = folder / f"{module}-1.0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(f"[{group}]\n{name} = {target}\n")
    (folder / f"{module}.py").write_text(textwrap.dedent(code))
    monkeypatch.delitem(sys.modules, module, raising=False)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
