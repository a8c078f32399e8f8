import datetime as dt
import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from core.backtest.regional import Regional
from core.engine import Engine
from core.export.bulletin import bulletin_of, full_bulletin
from core.export.bulletin.html import bulletin_html
from core.export.bulletin.text import bulletin_text
from core.export.bulletin.words import Places, Unit, joined
from core.nowcast import nowcast_regions
from core.nowcast.intensity import Thresholds
from core.support.text import text_width
from tests.nowcast.test_nowcast import waiting
from tests.regional import regional_data, regional_study
from tests.revised import counts, reports_of, with_reports
from tests.simulated import arguments, simulate

pytestmark = pytest.mark.filterwarnings("error")

MARKUP = '"><img src=x onerror=alert(1)>\x1b[2J'


def made(study, end, days_later=2):
    engine, today = Engine(), end.item() + dt.timedelta(days_later)
    regional = nowcast_regions(engine, study, today=today)
    bulletin = full_bulletin(engine, regional, today=today)
    assert not re.search(
        r"\b(nan|inf|None)\b(?! in)", bulletin_text(bulletin) + bulletin_html(bulletin)
    )
    return regional, bulletin


def of_one(data, folder, days_later=2, **settings):
    return made(data.study(folder, **settings), data.ends[-1], days_later)[1]


@pytest.fixture(scope="module")
def regional(tmp_path_factory):
    data = dict(list(regional_data().items())[:2])
    return made(regional_study(data, tmp_path_factory.mktemp("regions")), data["Texas"].ends[-1])[0]


@pytest.fixture
def told(regional):
    """The bulletin of regions that are given as (times the last figure, chance of a rise)."""
    base = regional.found["Texas"]
    last, newest = base.last_truth, base.estimates[-1]

    def region(times, p_rise, **changes):
        factor = times * last / newest.estimate
        numbers = {name: getattr(newest, name) * factor for name in ("estimate", "lower", "upper")}
        quantiles = {level: value * factor for level, value in newest.quantiles.items()}
        given = {"thresholds": Thresholds(2 * last, 4 * last, 8 * last), "spiking_query": None}
        estimate = replace(newest, **numbers, **given | changes, quantiles=quantiles, p_rise=p_rise)
        return replace(base, estimates=(estimate,))

    def tell(regions, problems=(), earlier=None, **changes):
        found = {name: region(*each, **changes) for name, each in regions.items()}
        regional = Regional(found, dict.fromkeys(problems, "No data."), ())
        earlier = {name: times * last for name, times in (earlier or {}).items()}
        return bulletin_of(regional, earlier, newest.date + dt.timedelta(2))

    return tell


@pytest.mark.parametrize(
    ("times", "p_rise", "direction"),
    [
        (1.3, 0.85, "rising (85%)"),
        (1.3, 1.0, "rising (99%)"),
        (0.7, 0.1, "falling (90%)"),
        (1.3, 0.65, "no clear change"),
        (0.7, 0.35, "no clear change"),
        (1.01, 0.95, "no clear change"),
        (0.9, 0.8, "no clear change"),
    ],
)
def test_a_direction_needs_both_the_chance_and_the_size(told, times, p_rise, direction):
    bulletin = told({"Utah": (times, p_rise)})
    assert bulletin.regions[0].direction_text == direction
    assert direction.partition(" (")[0] in bulletin.headline


def test_one_spiking_query_supports_no_rise(told):
    bulletin = told({"Utah": (3, 0.99)}, spiking_query="bieber fever")
    assert "rising" not in bulletin.headline and "higher" not in " ".join(bulletin.summary)
    assert "'bieber fever'" in bulletin.doubts[0]


def test_no_level_is_claimed_without_past_seasons(told):
    bulletin = told({"Utah": (9, 0.99), "Ohio": (9, 0.99)}, thresholds=None)
    assert bulletin.headline == "Numbers are probably rising in both regions."
    assert "too few past seasons" in bulletin.summary[0]


def test_the_headline_names_the_highest_and_the_table_starts_with_them(told):
    regions = {"Iowa": (0.5, 0.1), "Ohio": (4.02, 0.9), "Utah": (20, 0.9), "Maine": (1, 0.5)}
    bulletin = told(regions, ["Guam"])
    assert bulletin.headline == (
        "The estimated level is high or very high in Utah and Ohio. "
        "Numbers are probably rising in Utah and Ohio, and falling in Iowa."
    )
    assert [each.name for each in bulletin.regions] == ["Utah", "Ohio", "Maine", "Iowa"]
    assert "The likely range in Ohio also reaches below the high level." in bulletin.summary
    assert "There is no estimate for Guam." in bulletin.summary and "Guam" in bulletin.doubts[0]


def test_regions_with_no_estimate_are_never_among_all(told):
    regions = {f"Area {at}": (1.5, 0.9) for at in range(52)}
    assert "rising in 52 of the 53 regions" in told(regions, ["Guam"]).headline
    assert "rising in all 52 regions" in told(regions).headline


def test_changes_name_large_revisions_and_new_levels(told):
    regions = {"Iowa": (1, 0.5), "Ohio": (3, 0.9), "Utah": (1, 0.5)}
    changes = " ".join(told(regions, earlier={"Iowa": 1.1, "Ohio": 0.5, "Utah": 3}).changes)
    assert "close in 1 of 3 regions" in changes
    assert re.search(r"too low, by over 20%, in Ohio .* too high, by over 20%, in Utah", changes)
    assert "from low to moderate in Ohio and from moderate to low in Utah." in changes


def test_accuracy_is_the_backtests(regional, told):
    result = regional.found["Texas"].result
    truth = result.dataset.truth[result.scored]
    ours = np.abs(result.backtest.estimate[result.scored] - truth).sum() / truth.sum()
    naive = np.abs(result.dataset.truth[result.scored - 1] - truth).sum() / truth.sum()
    accuracy = " ".join(told({"Utah": (1, 0.5)}).accuracy)
    assert re.findall(r"off by (\d+%)", accuracy) == [f"{ours:.0%}", f"{naive:.0%}"]
    assert "real errors may be larger" in accuracy


def test_users_text_stays_text_and_nothing_is_loaded(told):
    bulletin = told({MARKUP: (9, 0.9), "Ohio": (1, 0.5)}, [MARKUP * 2], spiking_query=MARKUP)
    tags, links, parser = set(), set(), HTMLParser()

    def note(tag, attributes):
        tags.add(tag)
        links.update(value for name, value in attributes if name in ("href", "src", "id"))

    parser.handle_starttag = note
    parser.feed(page := bulletin_html(replace(bulletin, title=MARKUP, warnings=(MARKUP,))))
    assert not tags & {"img", "script", "link"} and "url(" not in page
    assert links == {"#chart0", "#chart1", "chart0", "chart1"}
    assert "\x1b" not in page + bulletin_text(bulletin)


@pytest.mark.parametrize("name", ["Ohio", "Provincia Autonoma di Bolzano," * 3, "東京都" * 9])
def test_the_table_fits_80_columns(told, name):
    regions = {f"{name} {at}": (3e5, 0.5) for at in range(12)}
    lines = bulletin_text(told(regions, ["Guam"], spiking_query="flu")).splitlines()
    rows = [line for line in lines if "  very high  " in line]
    assert len({row.split("  ")[1] for row in rows}) == 12
    assert max(map(text_width, rows)) <= 80 and max(map(len, lines)) <= 80


def test_official_figures_are_given_as_they_are(tmp_path):
    data = counts(waiting(0, stop=180))
    bulletin = of_one(data, tmp_path)
    assert f"is {data.truth[-1]:,.0f}." in bulletin.summary[0]
    assert not re.search("probabl|estimate", " ".join([bulletin.headline, *bulletin.summary]))


def test_old_data_are_said_to_be_old_first(tmp_path):
    bulletin = of_one(waiting(1, stop=100), tmp_path, days_later=60)
    assert bulletin.headline.startswith("Out of date.") and "60 days old" in bulletin.summary[0]
    assert bulletin.doubts == bulletin.summary[:1]


def test_estimates_far_from_any_figure_support_no_claim(tmp_path):
    bulletin = of_one(waiting(20, stop=180), tmp_path, model="ridge")
    assert (bulletin.regions[0].level, bulletin.regions[0].direction) == (None, None)
    assert "too old" in bulletin.headline and "20 weeks" in bulletin.doubts[0]
    assert "less sure" in bulletin.accuracy[-1]


def test_a_typo_is_among_the_doubts(tmp_path):
    data = waiting(1, stop=150)
    data.truth[-2] *= 10
    assert "looks wrong" in of_one(data, tmp_path).doubts[0]


def test_an_incomplete_count_is_shown_beside_its_estimate_and_the_outlook(tmp_path):
    data = counts(simulate(years=2.45))
    reports = reports_of(data, 110)
    _, bulletin = made(with_reports(data, reports, tmp_path, horizon=2), data.ends[-1])
    assert f"so far, {[*reports.values()][-1][-1]:,.0f}, is not final" in bulletin.summary[1]
    assert any("outlook for 2 weeks" in each for each in bulletin.summary)
    chart = bulletin_html(bulletin).partition("<figure")[2]
    assert all(f'class="{kind}"' in chart for kind in ("pen5 ring", "pen4 diamond", "pen7 arrow"))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"frequency": "monthly"}, ["Monthly bulletin", "For July 2016.", "the month before"]),
        ({"frequency": "daily", "years": 0.4}, ["Daily bulletin", "from a week earlier"]),
    ],
)
def test_periods_are_named_by_their_frequency(tmp_path, options, words):
    text = " ".join(bulletin_text(of_one(waiting(1, **options), tmp_path)).split())
    assert [each for each in words if each not in text] == []


def test_numbers_and_lists_read_well():
    assert (Unit(True, "").about(113_951.2), Unit(True, "").about(2.6)) == ("114,000", "3")
    assert Unit(False, "%").between(0, 12.345) == "0% to 12.3%"
    assert joined(["Portland, OR", "Bend"]) == "Portland, OR; and Bend"
    assert Places(9, True).where(["4", "7"]) == " in regions 4 and 7"


def test_the_command_writes_it_again_but_never_over_someones_own(cli, tmp_path):
    study, out = waiting(1, stop=100).study(tmp_path), tmp_path / "out"
    words = "nowcast", *arguments(study), "--as-of", "2012-07-02", "--out", out
    assert cli(*words).err == ""
    (out / ".flutui.json").unlink()
    done = cli(*words, "--title", "Flu in Kent")
    assert done.err == "" and (out / "bulletin.txt").read_text().startswith("Flu in Kent\n")
    assert (
        f"<h1>{' '.join(done.out.split(chr(10) * 2)[0].split())}"
        in (out / "bulletin.html").read_text()
    )

    (out / "bulletin.html").write_text("mine")
    (out / "nowcast.csv").unlink()
    done = cli(*words)
    assert done.code == 0 and "bulletin.html has been changed" in done.err
    assert (out / "bulletin.html").read_text() == "mine" and (out / "nowcast.csv").exists()


def test_with_regions_the_command_prints_the_bulletins_opening(cli, regional, tmp_path):
    study = regional.found["Texas"].result.study.changed(test_from=None, test_to=None)
    opening, _, doubts = cli("nowcast", *arguments(study), "--out", tmp_path).out.partition(
        "Doubts"
    )
    saved = (tmp_path / "bulletin.txt").read_text()
    assert saved.startswith(opening) and doubts in saved and "  Ohio  " in opening
