from typing import Any

checked_call: Any
