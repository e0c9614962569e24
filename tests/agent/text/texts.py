"""Strategies for texts that reach every part of the tokeniser."""

from hypothesis import strategies as st

_WORDS = "a|I|x|1|0|42|123456|08001234567|+44|claim|cl41m|deIivery|ok.|c_l_a|c l a i m "
_LINKS = "https://|www.|bank|.com|.co.uk|bit.ly|/|@"
_SIGNS = "$£.-_*:,!()%?#   \n\x00\x7f"
_OTHERS = "éıраф奖が😀𝐅½\u0301\u200b\u200d\ufe0f\ufdfa\ud83d"
_PARTS = [*_WORDS.split("|"), *_LINKS.split("|"), *_SIGNS, *_OTHERS, "x" * 70, "9" * 70]

awkward_texts = st.one_of(
    st.lists(st.sampled_from(_PARTS), max_size=60).map("".join), st.text(st.characters(), max_size=80)
)
