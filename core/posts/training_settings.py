"""The settings of `flutui vectors train`."""

from dataclasses import dataclass

from core.posts.settings import PostSettings
from core.support.settings import setting, whole


@dataclass(frozen=True, kw_only=True)
class TrainSettings(PostSettings):
    """The defaults are the paper's."""

    dimensions: int = setting(512, whole(2), "the length of a vector (512)", "N")
    min_count: int | None = setting(
        None, whole(1), "drop words seen fewer than N times (default: to suit the corpus)", "N"
    )
    window: int | None = setting(
        None, whole(1), "the words of context on each side (default: the whole post)", "N"
    )
    epochs: int = setting(5, whole(1), "the passes over the corpus (5)", "N")
