"""The way to the language model that the user has set up."""

from collections.abc import Callable

from gitmem.models.reply import Reply, Request
from gitmem.models.settings import ModelSettings


def connect(settings: ModelSettings) -> Callable[[Request, float], Reply]:
    """A function of a request and its deadline in seconds."""
    if settings.command:
        from gitmem.models.command import Command

        return Command(settings).ask
    from gitmem.models.endpoint import Endpoint  # openai takes most of a second to import

    return Endpoint(settings).ask
