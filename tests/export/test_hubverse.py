import copy
import csv
import datetime as dt
import io
import itertools
import json
import random
from dataclasses import replace

import numpy as np
import pytest

from core.data.table import Place
from core.engine import Engine
from core.export.hubverse import request
from core.export.hubverse import rows as hub_rows
from core.export.hubverse.settings import HubSettings
from core.export.hubverse.submission import submission
from core.export.hubverse.tasks import TRENDS, read_rounds
from core.export.studies import Studies
from core.metrics.intervals import LEVELS
from core.nowcast import nowcast
from core.outlook.season import Season
from core.support.errors import InputError
from tests.nowcast.test_nowcast import waiting
from tests.outlook.epidemics import epidemics, written
from tests.simulated import arguments

pytestmark = pytest.mark.filterwarnings("error")
LAST = dt.date(2024, 1, 6)


def days(first, count):
    return [str(first + dt.timedelta(7 * week)) for week in range(count)]


def task(target, units, origin="reference_date", first=LAST, horizons=(-1, 0, 1, 2), **value):
    ids = {
        origin: days(first, 5),
        "target": [target],
        "location": ["US", "06", "48"],
        "horizon": list(horizons),
        "target_end_date": days(LAST - dt.timedelta(21), 12),
    }
    levels = {"required": [0.005, 0.1, 0.5, 0.9, 0.995]}
    value = {"type": "double", "minimum": 0} | value
    about = {"target_id": target, "target_keys": {"target": target}, "target_units": units}
    return {
        "task_ids": {name: {"required": None, "optional": each} for name, each in ids.items()},
        "output_type": {
            "quantile": {"output_type_id": levels, "is_required": True, "value": value}
        },
        "target_metadata": [about | {"is_step_ahead": True, "time_unit": "week"}],
    }


def hub_of(*tasks, origin="reference_date", end=-3):
    due = {"relative_to": origin, "start": -6, "end": end}
    about = {"round_id_from_variable": True, "round_id": origin, "submissions_due": due}
    return {"rounds": [about | {"model_tasks": list(tasks)}]}


@pytest.fixture
def hub():
    return hub_of(task("admissions", "count"), task("share of visits", "proportion", maximum=1))


@pytest.fixture
def submit(tmp_path):
    values = epidemics(40, regions=3)
    study = written(
        tmp_path, values, last=LAST, names=["California", "TX", "Atlantis"], file="a.csv"
    )
    engine = Engine()

    def run(hub, today=LAST + dt.timedelta(4), horizon=0, **settings):
        (tmp_path / "tasks.json").write_text(json.dumps(hub))
        settings = HubSettings(hub=tmp_path / "tasks.json", **settings)
        studies = Studies.of(engine, study.changed(horizon=horizon))
        made = submission(studies, settings, today=today)
        run.found = studies.found[""].found
        return made, [dict(zip(made.table[0], row, strict=True)) for row in made.table[1]]

    run.study = study
    return run


def test_one_file_holds_every_region_in_the_hubs_own_terms(submit, hub):
    made, rows = submit(hub, team="MyLab")
    assert made.name == "2024-01-13-MyLab-flutui" and len(rows) == 2 * 3 * 5
    assert made.table[0][:5] == tuple(hub["rounds"][0]["model_tasks"][0]["task_ids"])
    assert {(row["location"], row["target"]) for row in rows} == {
        ("06", "admissions"),
        ("48", "admissions"),
    }
    assert {row["horizon"]: row["target_end_date"] for row in rows} == {
        0: "2024-01-13",
        1: "2024-01-20",
        2: "2024-01-27",
    }
    values = [row["value"] for row in rows[:5]]
    ours = submit.found["California"].outlook[0].quantiles
    assert values[1:4] == [round(ours[level]) for level in (0.1, 0.5, 0.9)]
    assert 0 <= values[0] <= round(ours[0.01]) and values[4] >= round(ours[0.99])
    assert all(type(row["value"]) is int for row in rows) and "Atlantis" in made.warnings[0]


def test_the_round_is_the_next_one_whose_deadline_has_not_passed(submit, hub):
    made, rows = submit(hub, today=dt.date(2024, 1, 11), team="MyLab-short")
    assert made.name == "2024-01-20-MyLab-short" and "open from 2024-01-14" in made.warnings[0]
    assert (rows[0]["horizon"], rows[0]["target_end_date"]) == (-1, "2024-01-13")


def test_a_midweek_round_counts_the_week_just_ended_as_horizon_one(submit):
    wednesday = LAST + dt.timedelta(4)
    hub = hub_of(
        task("ILI", "rate", "origin_date", wednesday, range(4)), origin="origin_date", end=0
    )
    for zero, first in [(None, 2), (LAST, 1)]:
        _, rows = submit(hub, horizon_zero=zero)
        assert (rows[0]["horizon"], rows[0]["target_end_date"]) == (first, "2024-01-13")
        assert rows[0]["origin_date"] == "2024-01-10"


def test_a_further_column_is_filled_and_a_required_past_week_is_its_figure(submit, hub):
    ids = hub["rounds"][0]["model_tasks"][0]["task_ids"]
    ids |= {"age": {"optional": ["0-4", "all"]}, "horizon": {"required": [-1, 0]}}
    with pytest.raises(InputError, match="--task age=VALUE"):
        submit(hub)
    _, rows = submit(hub, task="age=all")
    assert {row["age"] for row in rows} == {"all"}
    assert {row["value"] for row in rows[:5]} == {submit.found["California"].last_truth}


@pytest.mark.parametrize(
    ("ids", "settings", "cause"),
    [
        ({}, {"target": "admission"}, "Did you mean 'admissions'"),
        (
            {},
            {"target": "share of visits"},
            "is a proportion from 0 to 1, and the truth is a count",
        ),
        ({}, {"today": dt.date(2030, 1, 1)}, "last round closed"),
        ({}, {"reference_date": "2024-01-14"}, "nearest is 2024-01-13"),
        ({}, {"team": "a team"}, "letters, digits"),
        ({}, {"team": "x" * 15}, "up to 14"),
        ({}, {"location": "06"}, "With --regions"),
        ({"location": {"required": ["US"], "optional": ["06"]}}, {}, "requires location 'US'"),
        ({"location": {"optional": ["FR"]}}, {}, "has no location"),
        ({"horizon": {"required": [0, 1, 2]}}, {"horizon": 1}, "requires horizon"),
    ],
)
def test_a_file_that_the_hub_would_refuse_is_not_made(submit, hub, ids, settings, cause):
    hub["rounds"][0]["model_tasks"][0]["task_ids"] |= ids
    with pytest.raises(InputError, match=cause):
        submit(hub, **settings)


def test_a_damaged_tasks_file_gives_a_file_or_a_plain_error(submit, hub):
    def places(node):
        keys = node if isinstance(node, dict) else range(len(node))[:2]
        for key in keys:
            yield node, key
            if isinstance(node[key], dict | list):
                yield from places(node[key])

    junk = [None, "", "x", "../x", "0001-01-01", "9999-12-31", -1, 10**8, 10**30, 0.5, True]
    junk += [float("nan"), [], {}, [[]], [None], ["x"], {"required": [1]}]
    draw, refused = random.Random(0), 0
    for _ in range(150):
        damaged = copy.deepcopy(hub)
        node, key = draw.choice(list(places(damaged)))
        node[key] = draw.choice(junk)
        try:
            submit(damaged, horizon=3)
        except InputError:
            refused += 1
    assert 30 < refused < 150


def test_the_command_writes_the_file_under_its_name(cli, submit, hub, tmp_path):
    (tmp_path / "tasks.json").write_text(json.dumps(hub))
    words = ["nowcast", "--truth", submit.study.truth, "--regions", "all", "--team", "MyLab"]
    words += ["--hub", tmp_path / "tasks.json", "--reference-date", "2024-01-13"]
    printed = cli(*words, "--format", "hubverse").out
    assert "Horizon 0 is the week" in " ".join(cli(*words, "--out", tmp_path / "out").out.split())
    assert (tmp_path / "out/2024-01-13-MyLab-flutui.csv").read_text() == printed
    assert printed.splitlines()[1].startswith(
        "2024-01-13,admissions,06,0,2024-01-13,quantile,0.005"
    )


@pytest.mark.parametrize(
    ("name", "settings", "first"),
    [
        ("flusight", {"location": "6"}, ("2024-11-23", "wk inc flu hosp", 0, "06", "2024-11-23")),
        (
            "respicast",
            {"location": "England", "target": "ili incidence"},
            ("2024-11-20", "ILI incidence", "2024-11-24", 2, "GB-ENG"),
        ),
    ],
)
def test_the_real_hubs(reference, tmp_path, name, settings, first):
    study = written(tmp_path, epidemics(40), last=dt.date(2024, 11, 16))
    study = study.changed(regions=(), unit="per-100000" if name == "respicast" else None)
    settings = HubSettings(hub=reference / f"formats/hub/{name}-tasks.json", **settings)
    _, rows = submission(Studies.of(Engine(), study), settings, today=dt.date(2024, 11, 20)).table
    assert tuple(rows[0][:5]) == first and len(rows) == 23 * (4 if name == "flusight" else 3)


def test_with_no_hub_a_nameless_target_is_refused_and_a_state_gets_its_zero(cli, tmp_path):
    study = written(tmp_path, epidemics(40, regions=2), names=["6", "US"])
    words = ["nowcast", "--truth", study.truth, "--regions=all", "--horizon=2", "--format=hubverse"]
    assert cli(*words).code == 2 and "called 'value'" in cli(*words).err
    outcome = cli(*words, "--target", "wk inc flu hosp")
    rows = list(csv.DictReader(io.StringIO(outcome.out)))
    assert {row["location"] for row in rows} == {"06", "US"} and "as 06" in outcome.err
    assert {row["horizon"] for row in rows} == {"1", "2"}
    assert all(row["value"].isdigit() for row in rows)


@pytest.mark.parametrize("shift", range(-3, 4))
def test_hubverse_dates_a_week_by_the_saturday_week_that_overlaps_it_most(tmp_path, shift):
    found = nowcast(Engine(), waiting(1, stop=26).study(tmp_path))
    (week,) = found.estimates
    moved = replace(found, estimates=(replace(week, date=week.date + dt.timedelta(shift)),))
    settings = HubSettings(location="US")
    asked = request.plain_request(
        request.plain_round([moved], settings), None, {"": moved}, settings
    )
    assert asked.periods == {0: week.date} and f"{week.date:%a}" == "Sat"


def test_hubverse_rows_have_the_hubs_columns_and_horizons(cli, tmp_path):
    data = waiting(years=2)
    words = arguments(data.study(tmp_path))
    hub = ["--format", "hubverse", "--location", "06", "--target", "wk inc ili"]
    header, *rows = csv.reader(io.StringIO(cli("nowcast", *words, *hub).out))
    assert ",".join(header) == (
        "reference_date,target,horizon,target_end_date,location,output_type,output_type_id,value"
    )
    before, last = data.ends[-2:].astype(str)
    assert len(rows) == 46
    assert rows[0][:7] == [last, "wk inc ili", "-1", before, "06", "quantile", "0.01"]
    assert rows[-1][:7] == [last, "wk inc ili", "0", last, "06", "quantile", "0.99"]
    assert (np.diff([float(row[7]) for row in rows[:23]]) > 0).all()
    later = cli(
        "nowcast", *words, *hub, "--reference-date", data.ends[-1] + np.timedelta64(7, "D")
    ).out
    assert {row["horizon"] for row in csv.DictReader(io.StringIO(later))} == {"-2", "-1"}


@pytest.mark.parametrize(
    ("frequency", "options", "cause"),
    [
        ("weekly", [], "--location"),
        ("weekly", ["--location", "US", "--reference-date", "2012-07-30"], "2012-07-28"),
        ("monthly", ["--location", "US"], "holds weeks"),
    ],
)
def test_a_hubverse_file_that_would_be_wrong_is_refused(cli, tmp_path, frequency, options, cause):
    words = arguments(waiting(years=3, frequency=frequency).study(tmp_path))
    outcome = cli("nowcast", *words, "--format", "hubverse", *options)
    assert (outcome.code, outcome.out) == (2, "") and cause in outcome.err


def headed(folder, heading, values, file="a.csv"):
    """The options of a study of Texas whose column has this heading."""
    truth = written(folder, values, names=["TX"], file=file).truth
    truth.write_text(truth.read_text().replace("value", heading))
    return ["--truth", truth, "--regions", "all"]


@pytest.fixture
def flu_hub(tmp_path):
    hub = hub_of(task("wk inc flu hosp", "count"), task("wk inc flu prop ed visits", "proportion"))
    (tmp_path / "tasks.json").write_text(json.dumps(hub))
    return ["--hub", tmp_path / "tasks.json", "--as-of", "2024-01-10", "--format", "hubverse"]


def medians(outcome):
    rows = csv.DictReader(io.StringIO(outcome.out))
    chosen = (row for row in rows if (row["horizon"], row["output_type_id"]) == ("0", "0.5"))
    return {row["target"]: float(row["value"]) for row in chosen}


def test_percentages_become_the_hubs_proportions(cli, flu_hub, tmp_path):
    study = headed(tmp_path, "percent_visits_influenza", epidemics(40) / 77)
    ours = json.loads(cli("nowcast", *study, *flu_hub, "--format", "json").out)["regions"]["TX"]
    (week,) = (each for each in ours["estimates"] if each["date"] == "2024-01-13")
    expected = {"wk inc flu prop ed visits": week["estimate"] / 100}
    assert medians(cli("nowcast", *study, *flu_hub)) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("heading", "divisor", "options", "cause"),
    [
        ("covid admissions", 1, [], "the truth is COVID-19"),
        ("covid admissions", 1, ["--target", "wk inc flu hosp"], "the truth is COVID-19"),
        ("value", 1, ["--target", "wk inc flu prop ed visits"], "the truth is a count"),
        ("value", 77, ["--target", "wk inc flu prop ed visits"], "Say what it is with --unit"),
        ("value", 77, ["--target", "wk inc flu hosp"], "Say what it is with --unit"),
    ],
)
def test_another_disease_or_unit_is_refused(
    cli, flu_hub, tmp_path, heading, divisor, options, cause
):
    study = headed(tmp_path, heading, epidemics(40) / divisor)
    outcome = cli("nowcast", *study, *flu_hub, *options)
    assert (outcome.code, outcome.out) == (2, "") and cause in outcome.err


def test_figures_that_stay_tiny_all_year_are_proportions_already(cli, flu_hub, tmp_path):
    (median,) = medians(
        cli("nowcast", *headed(tmp_path, "value", epidemics(60) / 7700), *flu_hub)
    ).values()
    assert 0.01 < median < 0.1


@pytest.mark.parametrize(("divisor", "code"), [(77, 2), (3.3, 0), (0.0033, 2)])
def test_figures_in_no_stated_unit_pass_as_a_rate_only_if_they_look_like_one(
    cli, flu_hub, tmp_path, divisor, code
):
    flu_hub[1].write_text(json.dumps(hub_of(task("ILI incidence", "cases per 100,000"))))
    outcome = cli("nowcast", *headed(tmp_path, "value", epidemics(40) / divisor), *flu_hub)
    assert outcome.code == code and ("--unit" in outcome.err) == bool(code)


def test_several_studies_fill_one_file(cli, flu_hub, tmp_path):
    headings = {"a": "flu admissions", "b": "percent_visits_influenza", "c": "covid admissions"}
    for name, heading in headings.items():
        headed(tmp_path, heading, epidemics(40) / (77 if name == "b" else 1), f"{name}.csv")
        study = f'format = 1\ntruth = "{name}.csv"\nregions = ["all"]\n'
        (tmp_path / f"{name}.toml").write_text(study)
    words = *(tmp_path / f"{name}.toml" for name in headings), *flu_hub, "--out", tmp_path / "out"
    outcome = cli("nowcast", *words, "--team", "Lab-one")
    found = medians(outcome)
    assert found["wk inc flu hosp"] > 100 and 0.01 < found["wk inc flu prop ed visits"] < 0.1
    assert "c is left out of the hub's file" in outcome.err
    assert (tmp_path / "out/2024-01-13-Lab-one.csv").read_text() == outcome.out

    metadata = tmp_path / "out/Lab-one.yml"
    assert 'team_abbr: "Lab"' in metadata.read_text()
    metadata.write_text("filled in")
    assert cli("nowcast", *words, "--team", "Lab-one", "--replace").code == 0
    assert metadata.read_text() == "filled in"


def whole_hub():
    """FluSight's four targets of admissions."""
    admissions = task("wk inc flu hosp", "count")
    rules = {"min_samples_per_task": 4, "max_samples_per_task": 4}
    value = {"type": "integer", "minimum": 0}
    admissions["output_type"]["sample"] = {"output_type_id_params": rules, "value": value}
    trend = task("wk flu hosp rate change", "rate per 100,000 population")
    size, week = task("peak inc flu hosp", "count"), task("peak week inc flu hosp", "count")
    for each, ids in [(trend, list(TRENDS)), (week, days(LAST, 4))]:
        each["output_type"] = {
            "pmf": {"output_type_id": {"required": ids}, "value": {"maximum": 1}}
        }
    for each in (size, week):
        each["target_metadata"][0]["is_step_ahead"] = False
        each["task_ids"] |= {name: {"optional": None} for name in ("horizon", "target_end_date")}
    return hub_of(admissions, trend, size, week)


def test_trends_peaks_and_samples_follow_from_the_paths(submit, tmp_path):
    submit(whole_hub())
    texas = submit.found["TX"]
    archive = copy.copy(texas.result.archive)
    # Among a million people, horizon 0 is stable under 10 admissions and large from 17.
    archive.dataset = replace(archive.dataset, place=Place("Texas", ("TX",), 1e6))
    paths = texas.last_truth + np.array([[-17, -29, 0], [9, 9, 9], [10, 30, 39], [17, 10, 40]])
    weeks = [LAST + dt.timedelta(7 * at) for at in (-3, 1, 2, 9)]
    sizes = {level: 1000 * level for level in LEVELS.tolist()}
    ends = np.array(days(LAST + dt.timedelta(7), 3), "M8[D]")
    season = Season(
        ends, paths, dict(zip(weeks, [0.1, 0.2, 0.3, 0.4], strict=True)), sizes, 0, 0, False
    )
    texas = replace(texas, result=replace(texas.result, archive=archive), season=season)
    round = read_rounds(tmp_path / "tasks.json")[1]
    asked = (
        request.request_of(round, each, {"TX": archive.dataset}, HubSettings())
        for each in round.tasks
    )
    parts = [(each, hub_rows.filled(each, {"TX": texas}, itertools.count())) for each in asked]
    hub_rows.check(parts)
    figures, trends, size, week = (own for _, own in parts)

    def values(rows):
        return [row["value"] for row in rows]

    samples = [row for row in figures if row["output_type"] == "sample"]
    assert values(samples) == paths.ravel().tolist()
    assert [row["output_type_id"] for row in samples] == list("000111222333")
    counts = [1, 0, 1, 1, 1, 0, 1, 1, 1, 1, 0, 0, 2, 1, 1]
    assert values(trends) == pytest.approx(np.array(counts) / 4, abs=3e-4)
    assert sum(values(trends[:5])) == pytest.approx(1, abs=1e-12) and min(values(trends)) > 0
    assert values(week) == [0.1, 0.2, 0.3, 0.4] and "horizon" not in week[0]
    assert values(size)[1:4] == [100, 500, 900]


def test_all_writes_every_target_that_a_study_can_fill(tmp_path):
    (tmp_path / "tasks.json").write_text(json.dumps(whole_hub()))
    (tmp_path / "people.csv").write_text("location,population\nTexas,3000000\nCA,4000000\n")
    settings = HubSettings(hub=tmp_path / "tasks.json", target="all")

    def submit(weeks):
        study = written(tmp_path, epidemics(weeks, regions=2), names=["06", "48"])
        studies = Studies.of(Engine(), study.changed(population=tmp_path / "people.csv"))
        made = submission(studies, settings, today=LAST + dt.timedelta(4))
        return made, {(row[1], row[5]) for row in made.table[1]}

    by_horizon = {
        ("wk inc flu hosp", "quantile"),
        ("wk inc flu hosp", "sample"),
        ("wk flu hosp rate change", "pmf"),
    }
    made, kinds = submit(160)
    assert kinds - by_horizon == {
        ("peak inc flu hosp", "quantile"),
        ("peak week inc flu hosp", "pmf"),
    }
    assert kinds > by_horizon and made.warnings == ()
    assert len({row[6] for row in made.table[1] if row[5] == "sample"}) == 2 * 4
    made, kinds = submit(40)
    assert kinds == by_horizon and "no single yearly season" in made.warnings[0]


def test_a_target_that_cannot_be_written_says_why(submit):
    hub = whole_hub()
    with pytest.raises(InputError, match="--population FILE"):
        submit(hub, target="wk flu hosp rate change")
    trend, _, week = hub["rounds"][0]["model_tasks"][1:]
    week["output_type"]["pmf"]["output_type_id"]["required"] = ["2025-01-04"]
    with pytest.raises(InputError, match="not this round's season"):
        submit(hub, target="peak week inc flu hosp")
    trend["output_type"]["pmf"]["output_type_id"]["required"] = ["up", "down"]
    with pytest.raises(InputError, match="none of the targets that flutui estimates"):
        submit(hub, target="wk flu hosp rate change")
