import bz2
import errno
import gzip
import hashlib
import io
import lzma
import pickle
import zipfile

import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors, fasttext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.embeddings import formats
from core.embeddings.formats import VectorFile
from core.embeddings.hub import NAMED_SETS
from core.embeddings.source import open_vectors
from core.support.errors import Cancelled, FlutuiError, InputError
from core.support.progress import Monitor

WORDS = ["flu", "2009", "грипп", "ski"]
VECTORS = np.random.default_rng(0).normal(size=(4, 3)).astype(np.float32)


def text(separator=" ", words=WORDS, end="\n"):
    rows = ([word, *map(str, row)] for word, row in zip(words, VECTORS, strict=True))
    return "".join(separator.join(row).lstrip(separator) + end for row in rows).encode()


def binary(end=b"\n"):
    rows = (w.encode() + b" " + row.tobytes() + end for w, row in zip(WORDS, VECTORS, strict=True))
    return b"4 3\n" + b"".join(rows)


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("vectors.txt", content)
    return buffer.getvalue()


def opened(tmp_path, content, name="vectors"):
    (tmp_path / name).write_bytes(content)
    return open_vectors(str(tmp_path / name))


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress, zipped])
@pytest.mark.parametrize(
    "content",
    [
        b"4 3\n" + text(end=" \n"),
        b"\xef\xbb\xbf4 3\r\n" + text(end="\r\n\r\n"),
        text(),
        text("\t"),
        text(","),
        text(";", end=";\r"),
        text("   "),
        b'"","V1","V2","V3"\n' + text(",", [f'"{word}"' for word in WORDS]),
        binary(),
        binary(b""),
    ],
    ids=[
        "word2vec",
        "windows",
        "glove",
        "tabs",
        "csv",
        "semicolons",
        "padded",
        "R",
        "binary",
        "binary-unbroken",
    ],
)
def test_every_form_gives_the_same_vectors(tmp_path, content, pack):
    assert np.array_equal(opened(tmp_path, pack(content)).vectors(WORDS), VECTORS)


def test_the_papers_csv_takes_its_words_from_beside_it(tmp_path):
    numbers = text(",", [""] * 4)
    with pytest.raises(InputError, match=r"vocabulary\.txt"):
        opened(tmp_path, numbers, "cbow.csv").warm()
    for words in (WORDS, WORDS[::-1]):
        (tmp_path / "vocabulary.txt").write_text("\r\n".join(words) + "\r\n", "utf-8")
        assert np.array_equal(opened(tmp_path, numbers, "cbow.csv").vectors(words), VECTORS)
    (tmp_path / "vocabulary.txt").write_text("flu\nski\n")
    with pytest.raises(InputError, match=r"4 rows, but vocabulary\.txt has 2"):
        opened(tmp_path, numbers, "cbow.csv").warm()


def test_a_fasttext_model(tmp_path):
    model = FastText([WORDS] * 5, vector_size=4, bucket=50, min_count=1, workers=1)
    fasttext.save_facebook_model(model, str(tmp_path / "model.bin"))
    assert open_vectors(str(tmp_path / "model.bin")).vectors(WORDS) == pytest.approx(
        model.wv[WORDS]
    )


def test_a_bad_byte_or_row_does_not_end_the_load(tmp_path):
    odd = b"caf\xe9 1 2 3\n. . . 1 2 3\nbroken 1 x 3\nflu 9 9 9\n"
    source = opened(tmp_path, text() + odd)
    assert np.array_equal(source.vectors([*WORDS, "broken"]), [*VECTORS, [0, 0, 0]])
    repeated = binary().replace(b"4 3", b"6 3") + (b"\xff " + bytes(12)) * 2
    assert np.array_equal(opened(tmp_path, repeated).vectors(WORDS), VECTORS)


def test_a_word_is_found_despite_case_hashtag_and_accents(vector_file):
    vectors = {"Flu": [1, 0], "flu": [2, 0], "Grippe": [3, 0], "fièvre": [4, 0], "tos": [5, 0]}
    asked = ["flu", "#flu", "grippe", "fievre", "tós", "other"]
    assert open_vectors(vector_file(vectors)).vectors(asked)[:, 0].tolist() == [2, 2, 3, 4, 5, 0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"Dear reader,\nthis is prose.\n", "not a word2vec"),
        (pickle.dumps({"flu": 1}), "pickle.*save_word2vec_format"),
        (gzip.compress(pickle.dumps({}), mtime=0), "pickle"),
        (b"400 3\n" + text(), "ends after 4 of its 400"),
        (binary()[:-9], "not a sound"),
        (gzip.compress(text(), mtime=0)[:-20], "not a sound"),
        (b"99999999999 300\n", "limit"),
    ],
)
def test_unusable_files_are_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        opened(tmp_path, content).warm()


@pytest.mark.parametrize(
    "name", ["nowhere/vectors.bin", "glove-twiter-100", "~nobody/x", "x" * 999]
)
def test_an_unknown_name_is_refused(name):
    with pytest.raises(InputError, match="no such file"):
        open_vectors(name)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([text(), b"4 3\n" + text(), binary()]), st.integers(0, 80), st.binary())
def test_damage_gives_vectors_or_a_message(tmp_path, content, place, junk):
    try:
        vectors = opened(tmp_path, content[:place] + junk + content[place + 1 :]).vectors(WORDS)
    except InputError as error:
        assert "vectors" in str(error)
    else:
        assert np.isfinite(vectors).all()


def test_a_file_is_parsed_once_and_then_memory_mapped(tmp_path, monkeypatch):
    opened(tmp_path, text()).warm()
    monkeypatch.setattr(formats, "open_stream", None)
    assert np.array_equal(VectorFile(tmp_path / "vectors").vectors(WORDS), VECTORS)


def test_loading_can_be_stopped(tmp_path):
    with pytest.raises(Cancelled):
        opened(tmp_path, text()).vectors(WORDS, Monitor(should_stop=iter([0, 1]).__next__))


def test_a_named_set_is_downloaded_once(server, monkeypatch):
    monkeypatch.setenv("FLUTUI_VECTORS_URL", server.url)
    packed = gzip.compress(b"4 3\n" + text())
    monkeypatch.setitem(NAMED_SETS, "glove-twitter-25", hashlib.md5(packed).hexdigest())
    server.files["/glove-twitter-25/glove-twitter-25.gz"] = packed
    server.files["/glove-twitter-50/glove-twitter-50.gz"] = packed
    for _ in range(2):
        assert np.array_equal(open_vectors("GloVe-twitter-25").vectors(WORDS), VECTORS)
    assert len(server.requests) == 1
    for name, message in [("glove-twitter-50", "checksum"), ("glove-twitter-100", "404")] * 2:
        with pytest.raises(InputError, match=message):
            open_vectors(name)


def test_real_files_read_as_gensim_reads_them(reference):
    for file in (reference / "formats/vectors").iterdir():
        if file.name == "fasttext.bin":
            expected = fasttext.load_facebook_vectors(str(file))
        else:
            form = {"binary": file.suffix == ".bin", "no_header": "glove" in file.name}
            expected = KeyedVectors.load_word2vec_format(str(file), **form)
        found = open_vectors(str(file)).vectors(expected.index_to_key)
        assert np.array_equal(found, expected.vectors), file.name


def test_a_full_disk_is_not_blamed_on_the_vectors(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(formats.shutil, "copyfileobj", fail)
    with pytest.raises(FlutuiError, match="Cannot write a temporary file: No space"):
        opened(tmp_path, gzip.compress(binary())).warm()
