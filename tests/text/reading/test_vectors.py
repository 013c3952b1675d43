import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnnviz.errors import RnnvizError
from rnnviz.text.reading.vectors import read_vectors
from rnnviz.text.tokens.vocabulary import Vocabulary

VOCABULARY = Vocabulary(("<unk>", "<s>", "the", "café", "7", "rare"))
ROWS = "The 9 9\nnew york 5 5\nthe 1 -2e0 \nTHE 8 8\nCafe\u0301 3 4\n7 0.5 6\n. . . 1 1\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "vectors").write_bytes(content)
        return read_vectors(tmp_path / "vectors", VOCABULARY)

    return read


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("text", [ROWS, "7 2\n" + ROWS, "\ufeff" + ROWS.replace("\n", "\r\n\r\n")])
def test_the_vocabulary_s_rows_are_kept(read, text, pack):
    vectors = read(pack(text.encode("utf-8")))
    assert vectors.matrix.tolist() == [[0, 0], [0, 0], [1, -2], [3, 4], [0.5, 6], [0, 0]]
    assert vectors.found.tolist() == [False, False, True, True, True, False]
    assert (vectors.matrix.dtype, vectors.coverage) == ("float32", 0.75)


@pytest.mark.parametrize(
    "row", ["a 1", "a 1 2 3", "a", "a 1 x", "a x 1", "a nan 1", "a 1 -inf", "the 1e99 1", "the 1 -"]
)
def test_an_odd_row_is_skipped_and_counted(read, row):
    vectors = read(f"2 2\n7 1 1\n{row}\nrare 2 2\n".encode())
    assert (vectors.skipped, vectors.coverage) == ((3,), 0.5)


@pytest.mark.parametrize("row", ["route 66 1 2", "  0.1 2"])
def test_an_odd_first_row_does_not_set_the_length(read, row):
    vectors = read(f"{row}\n7 1 1\nrare 2 2\n".encode())
    assert (vectors.skipped, vectors.matrix.shape) == ((1,), (6, 2))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"1 2\nthe \0\0\x80?", "binary"),
        (b"dog 1 2\n", "none of"),
        (b"", "none"),
        (b"Not a file of vectors", "Line 1"),
    ],
)
def test_a_useless_file_is_refused(read, content, cause):
    with pytest.raises(RnnvizError, match=cause):
        read(content)


@given(st.lists(st.sampled_from([b"the", b" ", b" 1", b"\n", b"2", b"\xff", b"\x0c", b"e"])))
def test_any_rows_give_vectors_or_our_error(read, pieces):
    try:
        vectors = read(b"".join(pieces))
    except RnnvizError as error:
        assert "vectors" in str(error)
    else:
        assert vectors.found.any() and not vectors.matrix[~vectors.found].any()
