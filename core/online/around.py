"""The articles that one article links to, ranked against a concept."""

from core.concepts.ranking import rank
from core.data.notes import quoted
from core.embeddings.space import query_space
from core.embeddings.tokens import LANGUAGES
from core.online.settings import WikipediaSettings
from core.online.wikimedia import Wikimedia, as_title
from core.suggest.proposals import signs_of
from core.support.errors import InputError
from core.support.progress import Monitor

# With more, the concept drifts from the disease to illness in general.
_SIGNS_IN_CONCEPT = 4


def titles_around(
    wiki: Wikimedia, title: str, settings: WikipediaSettings, monitor: Monitor
) -> tuple[list[str], list[str]]:
    """The article, then the best of its links, those on topic first. And any warnings."""
    monitor.step(f"Gathering the links of {title}")
    article = wiki.articles([as_title(title)])[as_title(title)]
    names = tuple(dict.fromkeys([article, *wiki.links(article)]))
    if len(names) == 1:
        raise InputError(
            f"{settings.project} has no article {quoted(title)} with links. Check its letter case, "
            "and give its language with --project."
        )
    if settings.language == "auto":
        settings = settings.changed(language=LANGUAGES.get(settings.project.split(".")[0], "auto"))
    space = query_space(names, settings, monitor)
    if settings.concept is None and settings.positive is None:
        subject = article.partition("_(")[0].replace("_", " ").replace(",", "")
        signs = signs_of(subject, space.language)[:_SIGNS_IN_CONCEPT]
        settings = settings.changed(positive=(subject, *signs))
    ranking = rank(space, settings, monitor)
    order = ranking.order[~ranking.barred[ranking.order]].tolist()
    best = sorted(order, key=lambda at: (at > 0, ~ranking.forced_in[at], ~ranking.on_topic[at]))
    return [names[column] for column in best[: settings.top]], list(ranking.warnings)
