import copy
import datetime as dt
import json
import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from core.backtest.regional import Regional
from core.data.table import Place
from core.engine import Engine
from core.export.bulletin import Edition, bulletin_of, full_bulletin, html, text
from core.export.bulletin.review import revision
from core.export.bulletin.words import Measure, Scope, joined
from core.metrics.intervals import LEVELS
from core.nowcast import nowcast_regions
from core.nowcast.intensity import Thresholds
from core.outlook.season import Season
from core.study.settings import Study
from core.support.text import text_width
from tests.nowcast.test_nowcast import waiting
from tests.outlook.epidemics import LAST, epidemics, written
from tests.regional import regional_data, regional_study
from tests.revised import counts, reports_of, with_reports
from tests.simulated import arguments, simulate

pytestmark = pytest.mark.filterwarnings("error")

MARKUP = '"><img src=x onerror=alert(1)>\x1b[2J'


def bulletin_html(bulletin):
    return html.bulletin_html(Edition({"": bulletin}))


def bulletin_text(bulletin):
    return text.bulletin_text(Edition({"": bulletin}))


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

    def region(name, times, p_rise, hedge="", onset=None, season=None, total=None, **changes):
        factor = times * last / newest.estimate
        numbers = {name: getattr(newest, name) * factor for name in ("estimate", "lower", "upper")}
        quantiles = {level: value * factor for level, value in newest.quantiles.items()}
        given = {"thresholds": Thresholds(2 * last, 4 * last, 8 * last), "spiking_query": None}
        estimate = replace(newest, **numbers, **given | changes, quantiles=quantiles, p_rise=p_rise)
        archive = copy.copy(base.result.archive)
        archive.dataset = replace(archive.dataset, place=Place(name, is_total=name == total))
        told = {"hedge": hedge, "thresholds": estimate.thresholds, "onset": onset and onset * last}
        result = replace(base.result, archive=archive)
        own = replace(base, result=result, estimates=(estimate,), season=season)
        return type("Told", (type(base),), told)(**vars(own))

    def tell(regions, problems=(), earlier=None, **changes):
        found = {name: region(name, *each, **changes) for name, each in regions.items()}
        regional = Regional(found, dict.fromkeys(problems, "No data."), ())
        earlier = {name: times * last for name, times in (earlier or {}).items()}
        return bulletin_of(regional, earlier, newest.date + dt.timedelta(2))

    return tell


def test_an_estimate_that_only_takes_back_the_last_step_has_no_direction(told, regional):
    found = regional.found["Texas"]
    earlier = found.result.dataset.truth[-3] / found.last_truth
    (region,) = told({"Texas": (0.2 + 0.8 * earlier, float(earlier > 1))}).regions
    assert abs(earlier - 1) > 0.1 and region.direction == "no clear change"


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


def test_the_total_leads_is_no_region_and_hides_no_outbreak(told):
    regions = {"Iowa": (1, 0.5), "Nation": (1.5, 0.9), "Ohio": (9, 0.9), "Utah": (1, 0.5)}
    bulletin = told(regions, total="Nation")
    assert bulletin.headline.startswith(f"Nation: about {bulletin.lead.value_text}")
    assert bulletin.headline.endswith(
        "The estimated level is low. Numbers are probably rising. The level is very high in Ohio."
    )
    assert [each.name for each in bulletin.regions[:2]] == ["Nation", "Ohio"]
    one = told({name: regions[name] for name in ("Nation", "Ohio")}, total="Nation")
    assert any("the estimated level is very high in Ohio" in each for each in one.summary)
    rising = told(dict.fromkeys(regions, (1.5, 0.9)), total="Nation")
    assert "higher in all 3 regions" in " ".join(rising.summary)


def test_a_doubt_is_in_the_headline_itself(told):
    doubt = "The figure for last week, 310, may be wrong."
    assert told({"Utah": (1, 0.5, doubt)}).headline.endswith(f"no clear change. {doubt}")
    bulletin = told({"Utah": (1, 0.5, doubt), "Ohio": (1, 0.5), "US": (1, 0.5)}, total="US")
    assert bulletin.headline.endswith(f"Utah: {doubt}") and doubt in bulletin.doubts[0]
    many = told({f"Area {at}": (1, 0.5, doubt * (at < 12)) for at in range(20)})
    assert many.headline.endswith("in doubt in 12 of the 20 regions.")


def test_a_low_level_tells_a_quiet_week_from_a_season_under_way(told):
    quiet, begun = (told({"Utah": (1, 0.5)}, onset=onset) for onset in (1.5, 0.5))
    assert quiet.headline.startswith("It is out of season") and quiet.lead.level_text == "quiet"
    assert begun.headline.startswith("The season is under way") and begun.lead.level_text == "low"


def test_the_peak_is_told_with_its_ranges_and_drawn(told, regional):
    now = regional.found["Texas"].estimates[-1].date
    weeks = [now + dt.timedelta(7 * at) for at in range(5)]
    chances = dict(zip(weeks, [0.04, 0.2, 0.4, 0.33, 0.03], strict=True))
    sizes = {level: 1000 + 1000 * level for level in LEVELS.tolist()}
    season = Season(np.array(weeks, "M8[D]"), np.ones((9, 5)), chances, sizes, 0.04, 0.99, False)
    bulletin = told({"Utah": (1, 0.5)}, season=season)
    first, middle, last = weeks[1:4]
    assert bulletin.summary[-1].startswith(
        f"The peak is expected around the week ending {middle.day} {middle:%B %Y} "
        f"({first.day} {first:%b} to {last.day} {last:%b}), at about 1,500"
    )
    assert 'class="pen9 peak"' in bulletin_html(bulletin).partition("<figure")[2]
    over = told({"Utah": (1, 0.5)}, season=replace(season, p_peaked=0.9))
    assert over.summary[-1].startswith("The peak has probably passed (a chance of 90%)")
    soon = dict(zip(weeks, [0.6, 0.1, 0.1, 0.1, 0.1], strict=True))
    unsure = told({"Utah": (1, 0.5)}, season=replace(season, peak_week=soon, p_peaked=0.6))
    assert unsure.summary[-1].startswith("The peak may have passed (a chance of 60%)")
    known = told({"Utah": (1, 0.5)}, season=replace(season, peak_size=dict.fromkeys(sizes, 1500)))
    assert "likely 1,500 to 1,500" not in bulletin_html(known)
    fixed = told({"Utah": (1, 0.5)}, season=replace(season, p_peaked=0.9, is_fixed_window=True))
    assert "no single yearly season" in fixed.summary[-1] and "peak" not in fixed.summary[-1]
    assert "highest until" in bulletin_html(fixed) and "no season" in bulletin_text(fixed)
    past = told({"Utah": (1, 0.5)}, season=replace(season, peak_week=soon, is_fixed_window=True))
    assert "The newest figure may be the highest" in past.summary[-1]


def test_thousands_of_regions_are_all_listed_and_the_highest_drawn(told):
    bulletin = told({f"Area {at}": (1 + 9 * (at == 3000), 0.5) for at in range(3100)})
    page = bulletin_html(bulletin)
    assert page.count("<figure") == 60 and page.count("<tr><th>") == 3101 and len(page) < 3e6
    assert re.search(r'class="picture">\s*<div><a href="#s0r0"><bdi>Area 3000<', page)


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
    assert links == {"#s0r0", "#s0r1", "s0r0", "s0r1"}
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
    assert f"is {data.truth[-1]:,.0f} (rate)." in bulletin.summary[0]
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


@pytest.mark.parametrize("as_of", [None, LAST + dt.timedelta(11)])
def test_the_last_outlook_is_the_one_that_a_run_a_week_earlier_gave(tmp_path, as_of):
    values = epidemics(60)
    study = written(tmp_path, values).changed(regions=(), horizon=2, as_of=as_of)
    lead = made(study, np.datetime64(LAST))[1].lead
    written(tmp_path, values[:-1], last=LAST - dt.timedelta(7))
    then = made(study.changed(as_of=None), np.datetime64(LAST))[0].found["value"].outlook[0]
    assert (lead.last_outlook.date, lead.last_outlook.estimate) == (
        LAST,
        pytest.approx(then.estimate),
    )
    assert f"{lead.unit.about(then.estimate)} (" in revision(lead)


def test_where_reporting_has_stopped_nothing_is_claimed(tmp_path):
    values = epidemics(160, peak=0, size=4000)
    values[-5:] = 0
    bulletin = made(written(tmp_path, values).changed(regions=()), np.datetime64(LAST))[1]
    assert (bulletin.lead.level, bulletin.lead.direction) == (None, None)
    assert "cannot be told" in bulletin.headline and "stopped" in bulletin.headline


def nowcast_of(cli, folder, values, *options, step=7, heading="cases"):
    """What the command prints for a file of figures that are up to date."""
    today = LAST + dt.timedelta(step + 2)
    rows = [f"{LAST - dt.timedelta(step * at)},{each:.0f}" for at, each in enumerate(values[::-1])]
    (folder / "truth.csv").write_text("\n".join([f"date,{heading}", *rows[::-1]]))
    done = cli("nowcast", "--truth", folder / "truth.csv", "--as-of", today, *options)
    assert done.out, done.err
    return " ".join(done.out.split())


def test_small_counts_that_double_twice_are_rising_and_are_written_whole(cli, tmp_path):
    rare = np.random.default_rng(5).poisson(0.4, 200)
    said = nowcast_of(cli, tmp_path, [*rare, 4, 9, 17], "--horizon", 2, heading="Lyme cases")
    assert "Numbers are rising." in said and "Lyme cases: the last official figure is 17" in said
    assert not re.search(r"\d\.\d", said)
    assert "no clear change" in nowcast_of(cli, tmp_path, [*rare, 9, 10, 17])


def test_a_surge_below_past_peaks_leads_and_is_not_called_out_of_season(cli, tmp_path):
    years = np.tile(20 + 5000 * np.exp(-(((np.arange(52) - 26) / 6) ** 2)), 4)
    said = nowcast_of(cli, tmp_path, [*np.random.default_rng(1).poisson(years), 100, 104])
    assert said.startswith("The figures are far above their recent level.")
    assert "out of season" not in said


def test_a_surge_that_slows_is_still_rising(cli, tmp_path):
    steady = np.random.default_rng(1).poisson(300, 150)
    said = nowcast_of(cli, tmp_path, [*steady, 600, 1800, 2100])
    assert said.startswith("The level is very high. Numbers are rising.")


def test_a_weekend_does_not_lower_the_level(cli, tmp_path):
    days = np.arange(7 * 157)
    course = 20 + 400 * np.cos(np.pi * (days - days[-1]) / 365) ** 8
    values = np.random.default_rng(1).poisson(course * np.where(days % 7 > 4, 0.3, 1))
    friday, sunday = (nowcast_of(cli, tmp_path, each, step=1) for each in (values[:-2], values))
    assert "level is low" not in friday + sunday and "day ending" not in sunday


def test_past_figures_alone_are_no_sources_that_agree(cli, tmp_path):
    said = nowcast_of(cli, tmp_path, [*epidemics(160, peak=0, size=4000).ravel()[:-1], 0])
    assert "Parts of the estimate" in said and "source" not in said


def test_many_odd_figures_share_one_sentence_and_warnings_name_their_places(tmp_path):
    values, rows = epidemics(160, peak=0, size=4000).ravel(), ["location,date,admissions"]
    for code in ("04", "05", "06", "08", "09", "10", "12", "13", "48"):
        for back, value in enumerate(values[::-1]):
            shown = 0 if back == 0 and code < "09" else value
            rows.append(f"{code},{LAST - dt.timedelta(7 * back)},{shown:.0f}")
    (tmp_path / "states.csv").write_text("\n".join(rows))
    study = Study(truth=tmp_path / "states.csv", regions=("all",))
    bulletin = made(study, np.datetime64(LAST))[1]
    (odd,) = (each for each in bulletin.doubts if "wrong" in each)
    assert f"Arizona (0 for {LAST.day} {LAST:%b})" in odd and "Colorado (0" in odd
    assert "'Arizona'" in " ".join(bulletin.warnings)


def test_a_total_that_ends_early_says_so_in_the_headline(tmp_path):
    values, rows = epidemics(120).ravel().round(), ["region,date,cases"]
    for name, times, first in (("North", 1, 0), ("South", 2, 0), ("Total", 3, 1)):
        for back in range(first, len(values)):
            rows.append(f"{name},{LAST - dt.timedelta(7 * back)},{times * values[-1 - back]:.0f}")
    (tmp_path / "areas.csv").write_text("\n".join(rows))
    bulletin = made(Study(truth=tmp_path / "areas.csv", regions=("all",)), np.datetime64(LAST))[1]
    assert bulletin.headline.startswith("Total, for the week ending")
    assert bulletin.title == "Weekly bulletin for all regions together: cases"


def test_a_signal_has_its_part_and_is_no_web_search(cli, tmp_path):
    values, out = epidemics(120), tmp_path / "out"
    noise = np.random.default_rng(1).lognormal(0, 0.08, values.shape)
    visits = written(tmp_path, values * noise / 77, file="visits.csv").truth
    truth = written(tmp_path, values[:-1], last=LAST - dt.timedelta(7)).truth
    done = cli("nowcast", "--truth", truth, "--signal", visits, "--out", out, "--format", "json")
    document, said = json.loads(done.out), " ".join((out / "bulletin.txt").read_text().split())
    ((name, added),) = document["parts"].pop("signals").items()
    total = added + sum(document["parts"].values())
    assert added and total == pytest.approx(document["estimates"][-1]["estimate"])
    assert f"from earlier ones and {name}." in said and f"% without {name}." in said
    assert document["sources"] in said and "web search" not in said
    assert (out / "parts.csv").read_text().splitlines()[-1] == f"{name},{added}"


def test_a_typo_is_among_the_doubts(tmp_path):
    data = waiting(1, stop=150)
    data.truth[-2] *= 10
    bulletin = of_one(data, tmp_path)
    assert f"{data.truth[-2]:.3g}" in bulletin.doubts[0] and bulletin.doubts[0] in bulletin.headline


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
        ({"frequency": "daily", "years": 0.4}, ["Daily bulletin", "with a week earlier"]),
    ],
)
def test_periods_are_named_by_their_frequency(tmp_path, options, words):
    said = " ".join(bulletin_text(of_one(waiting(1, **options), tmp_path)).split())
    assert [each for each in words if each not in said] == []


def test_numbers_and_lists_read_well():
    assert (Measure(unit="count").about(113_951.2), Measure(unit="count").about(2.6)) == (
        "114,000",
        "3",
    )
    assert Measure(unit="percent").between(0, 12.345) == "0% to 12.3%"
    assert joined(["Portland, OR", "Bend"]) == "Portland, OR; and Bend"
    assert Scope(9, True).where(["4", "7"]) == " in regions 4 and 7"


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


@pytest.fixture
def saved(tmp_path):
    """Study files of two diseases in one state, and one whose truth is missing."""
    for seed, (name, title) in enumerate([("flu", "Flu"), ("rsv", "<b>RSV")]):
        written(tmp_path, epidemics(60, seed=seed), names=["48"], file=f"{name}.csv")
        settings = f'format = 1\ntitle = "{title}"\ntruth = "{name}.csv"\nregions = ["all"]\n'
        (tmp_path / f"{name}.toml").write_text(settings)
    (tmp_path / "covid.toml").write_text('format = 1\ntruth = "gone.csv"\n')
    return [tmp_path / f"{name}.toml" for name in ("flu", "covid", "rsv")]


def test_several_studies_share_one_page_and_one_that_fails_stops_none(cli, saved, tmp_path):
    (tmp_path / "people.csv").write_text("location,population\nTX,200000\n")
    out = tmp_path / "out"
    options = "--as-of", LAST, "--population", tmp_path / "people.csv", "--out", out
    done = cli("nowcast", *saved, *options, "--format", "json")
    document, page = json.loads(done.out), (out / "bulletin.html").read_text()
    assert done.code == 0 and "covid: " in done.err and "gone.csv" in document["problems"]["covid"]
    assert list(document["studies"]) == ["Flu", "<b>RSV"] and "<b>RSV" not in page
    texas = document["studies"]["Flu"]["regions"]["48"]
    assert (texas["name"], texas["unit"]) == ("Texas", "count")
    rate = float(re.search(r'"Per 100,000">([\d.]+)', page)[1])
    assert rate == pytest.approx(texas["last_official"]["truth"] / 2, rel=0.01)
    assert (
        "Bulletin for Texas" in page and page.count("<figure") == 2 and "could not be run" in page
    )
    assert (out / "nowcast.csv").read_text().startswith("study,region,date,")

    # The folder stays theirs in any order, and when the first can no longer be opened.
    saved[0].write_text("not a study")
    assert cli("nowcast", *saved[::-1], *options).code == 0
    assert cli("nowcast", *saved[:2], *options).code == 2
