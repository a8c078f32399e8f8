import pyarrow as pa
from hypothesis import example, given, settings
from hypothesis import strategies as st

from core.posts.words import post_words, words_of_posts

PARTS = [*"aAdDoOxX,.!?:;#@'é5İ ", " ", " ", "www", "com", "http://", "flu", "ooo", "a" * 99]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PARTS), max_size=12).map("".join), max_size=6))
@example(["SoOoO sick!!!! www. @me http://t.co/x Flu,", "", "#flu x..."])
def test_many_posts_get_the_words_that_each_would_alone(posts):
    words, tokens, owners = words_of_posts(pa.array(posts, pa.string()))
    found = [[words[token] for token in tokens[owners == post]] for post in range(len(posts))]
    assert found == list(map(post_words, posts))
