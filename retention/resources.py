"""Where the dashboard's files are: inside the package when installed from a wheel, else beside it."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
DASHBOARD = _PACKAGE / "dashboard" if (_PACKAGE / "dashboard").is_dir() else _PACKAGE.parent
ASSETS = DASHBOARD / "assets"
SHIPPED_SCHEMAS = {path.stem: path for path in sorted((ASSETS / "schemas").glob("*.toml"))}
LOOPBACK = ("127.0.0.1", "localhost")
