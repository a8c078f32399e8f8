import gzip
from pathlib import Path

import numpy as np

import sample_data
from core.concepts.concept import PRESETS
from core.concepts.ranking import rank
from core.data.series.dataset import load_dataset
from core.embeddings.space import query_space
from core.engine import Engine
from core.study.edits import steered
from core.study.file import sample_study
from sample_data.generate import write_tables
from sample_data.searches import SCARE, query_groups

FOLDER = Path(sample_data.__file__).parent


def test_the_generator_rebuilds_the_shipped_tables(tmp_path):
    write_tables(tmp_path)
    for file in tmp_path.iterdir():
        unpack = gzip.decompress if file.suffix == ".gz" else bytes
        assert unpack(file.read_bytes()) == unpack((FOLDER / file.name).read_bytes())
        assert unpack(file.read_bytes()).startswith(b"# Simulated")


def test_the_sample_has_eight_seasons_and_two_weeks_to_nowcast():
    dataset = load_dataset(sample_study())
    assert len(dataset.ends) > 8 * 52
    assert 1900 < len(dataset.names) < 2200
    assert np.isnan(dataset.truth[-3:]).tolist() == [False, True, True]
    assert "simulated" in dataset.truth_name


def test_the_samples_newest_figure_is_incomplete_and_nothing_is_warned_of():
    result = Engine().review(sample_study())
    assert np.isfinite(result.archive.reported[result.pending]).tolist() == [True, False, False]
    assert result.archive.first_replayed <= result.scored[0] and len(result.seasons) == 3
    assert not result.warnings


def test_the_sample_shows_the_trap_the_scare_and_what_an_edit_can_do():
    engine, study = Engine(), sample_study()
    result = engine.review(study)
    assert result.baselines["correlation_only"].difference.ratio < 0.85
    assert any(query_groups()[each.query] == "heating" for each in result.seasons[0].filtered[:5])
    scared = result.dataset.ends[result.backtest.news_effect > 0.2]
    assert scared[0] == SCARE and len(scared) < 10
    edited = engine.review(steered(study, "negative", "cabin fever"))
    assert edited.metrics.mae < 0.9 * result.metrics.mae


def test_regions_with_no_file_opens_the_regional_sample(cli):
    rows = cli("nowcast", "--regions", "Oak,Elm", "--model", "ridge", "--format", "csv").out
    assert {row.split(",")[0] for row in rows.splitlines()} == {"region", "Oak", "Elm"}


def test_the_small_vector_file_covers_the_queries_presets_and_likely_edits():
    study, groups = sample_study(), query_groups()
    assert Path(study.embeddings).stat().st_size < 4_000_000
    space = query_space(tuple(groups), study)
    assert space.word_vectors.any(axis=1).all()
    assert not any(rank(space, study.changed(concept=name)).warnings for name in PRESETS)
    assert not rank(space, study.changed(positive="sneezing, covid, dengue, school")).warnings
    kept, kinds = rank(space, study).on_topic, np.array(list(groups.values()))
    assert kept[kinds == "flu"].mean() > 0.8
    assert kept[kinds == "winter"].mean() < 0.05
