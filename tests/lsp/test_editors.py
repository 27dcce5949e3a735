"""Real editors and their packaging."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support.engines import ROOT, program

SCENARIO = """
local function pipe()
  return vim.iter(vim.diagnostic.get(0)):find(function(d) return d.message:find("tee") end)
end
vim.cmd.edit("Jenkinsfile")
assert(vim.wait(60000, pipe), "no diagnostic")
vim.api.nvim_win_set_cursor(0, { pipe().lnum + 1, pipe().col })
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title:find("pipefail") end })
assert(vim.wait(60000, function() return not pipe() end), "the diagnostic stayed")
vim.cmd.write()
"""


def test_neovim_applies_a_quick_fix_with_the_documented_set_up(tmp_path):
    project = shutil.copytree(ROOT / "corpus/weekly-tuning/after", tmp_path / "project")
    (set_up,) = re.findall(r"(?ms)^```lua\n(.*?)^```", (ROOT / "docs/editors.md").read_text())
    (tmp_path / "init.lua").write_text(set_up)
    (tmp_path / "scenario.lua").write_text(SCENARIO)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [program("nvim"), "--headless", "-n", "-u", tmp_path / "init.lua", "-l", tmp_path / "scenario.lua"]
    subprocess.run(command, cwd=project, env=os.environ | {"HOME": str(tmp_path), "PATH": path}, check=True)
    assert (project / "Jenkinsfile").read_text().count("pipefail") == 2


def test_the_vscode_extension_packages_with_what_it_needs(tmp_path):
    npm = program("npm")
    ignored = shutil.ignore_patterns("node_modules", "*.vsix")
    folder = shutil.copytree(ROOT / "editors/vscode", tmp_path / "vscode", ignore=ignored)
    subprocess.run([npm, "install", "--silent", "--ignore-scripts", "--no-audit"], cwd=folder, check=True)
    subprocess.run([npm, "run", "--silent", "package"], cwd=folder, check=True)
    with zipfile.ZipFile(next(folder.glob("*.vsix"))) as package:
        main = json.loads(package.read("extension/package.json"))["main"]
        needed = {f"extension/{main}", "extension/node_modules/vscode-languageclient/node.js"}
        assert needed <= set(package.namelist())
