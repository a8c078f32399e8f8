from core.study.file import sample_study
from core.study.settings import Study
from tests.app.driver import running


async def test_with_no_queries_the_app_leads_to_links(study):
    start = Study(truth=study.truth, embeddings=sample_study().embeddings)
    async with running(start, size=(80, 24)) as app:
        assert "No queries yet?" in app.text
        await app.press("n")
        await app.answer("measles")
        await app.answer("ie")
        assert "measles symptoms, measles, rash, cough" in app.text
        await app.press("y", "escape")
        links = app.pilot.app.clipboard.splitlines()
        assert len(links) == 4 and all("geo=IE&q=measles%20symptoms," in each for each in links)
        assert app.study.positive == ("measles",)
