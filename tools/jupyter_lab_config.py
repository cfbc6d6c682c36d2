"""JupyterLab's settings for the course: open the first chapter, and contact no outside server."""

from pathlib import Path

from traitlets.config import Config

c: Config  # Jupyter sets this before it runs the file

root = Path(__file__).resolve().parent.parent
first_chapter = min(root.glob("chapters/*.ipynb"))

c.ServerApp.root_dir = str(root)  # jupytext finds the pairing in pyproject.toml only from here
c.LabApp.default_url = f"/lab/tree/chapters/{first_chapter.name}"
c.LabApp.news_url = None
c.LabApp.check_for_updates_class = "jupyterlab.NeverCheckForUpdate"
c.LabApp.extension_manager = "readonly"
c.LabApp.app_settings_dir = str(root / "tools/lab_settings")  # or it would ask about the news
