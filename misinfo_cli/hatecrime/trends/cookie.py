"""Google's cookie, kept from one request and one run to the next."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from misinfo_cli.hatecrime.trends import pulls

#: Google's lasts six months.
_LASTS = timedelta(days=170)


@dataclass(frozen=True)
class Cookie:
    """A file that only its owner can read. Losing it costs one request."""

    path: Path

    def value(self) -> str | None:
        """The cookie, unless there is none or it has expired."""
        try:
            kept = json.loads(self.path.read_bytes())
            is_fresh = pulls.now() - datetime.fromisoformat(kept["time"]) < _LASTS
            return str(kept["value"]) if is_fresh else None
        except OSError, LookupError, TypeError, ValueError:
            return None

    def keep(self, value: str) -> None:
        """Remember a cookie that Google has set."""
        self.forget()
        self.path.touch(0o600)
        self.path.write_text(json.dumps({"value": value, "time": pulls.now().isoformat()}))

    def forget(self) -> None:
        """Start a new session with the next request."""
        self.path.unlink(missing_ok=True)
